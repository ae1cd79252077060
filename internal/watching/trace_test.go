package watching

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"convene/internal/sandbox"
)

// collector takes OTLP on loopback.
type collector struct {
	sync.Mutex
	down bool
	raw  []byte
}

func newCollector(t *testing.T, m *sandbox.Machine) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c.Lock()
		defer c.Unlock()
		if c.down || r.URL.Path != "/v1/traces" || r.Header.Get("Team") != "blue" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		c.raw = append(c.raw, body...) // messages that are joined decode as one
	}))
	t.Cleanup(server.Close)
	m.Env = append(m.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_HEADERS=team=blue")
	return c
}

func (c *collector) setDown(down bool) {
	c.Lock()
	defer c.Unlock()
	c.down = down
}

// tree holds all that came to being one trace, with one root and no repeat or orphan. It describes each span, by its name.
func (c *collector) tree(t *testing.T) map[string][]string {
	t.Helper()
	c.Lock()
	defer c.Unlock()
	var data trace.TracesData // on the wire, the same as an export request
	check(t, proto.Unmarshal(c.raw, &data))
	var spans []*trace.Span
	for _, batch := range data.ResourceSpans {
		spans = append(spans, batch.ScopeSpans[0].Spans...)
	}
	byID, tree, roots := map[string]*trace.Span{}, map[string][]string{}, 0
	for _, span := range spans {
		if byID[string(span.SpanId)] != nil || !bytes.Equal(span.TraceId, spans[0].TraceId) || span.EndTimeUnixNano < span.StartTimeUnixNano {
			t.Errorf("repeated, in another trace or backwards: %v", span)
		}
		byID[string(span.SpanId)] = span
	}
	for _, span := range spans {
		parent := byID[string(span.ParentSpanId)]
		if holder := path.Dir(span.Name); len(span.ParentSpanId) == 0 {
			roots++
		} else if parent == nil || parent.Name != holder && (holder != "." || !strings.HasPrefix(parent.Name, "convene ")) {
			t.Errorf("%s is under %q", span.Name, parent.GetName())
		}
		facts := fmt.Sprintf("under=%s %s ", parent.GetName(), span.Status.Code)
		for _, a := range span.Attributes {
			facts += fmt.Sprintf("%s=%s ", a.Key, strings.Trim(fmt.Sprint(a.Value.Value), "&{}"))
		}
		tree[span.Name] = append(tree[span.Name], facts)
	}
	if roots != 1 {
		t.Errorf("%d roots in %v", roots, tree)
	}
	return tree
}

// has wants as many spans of one name as there are lists of facts.
func has(t *testing.T, spans []string, want ...string) {
	t.Helper()
	if len(spans) != len(want) {
		t.Fatalf("got spans %q, want %q", spans, want)
	}
	for i, facts := range want {
		for fact := range strings.SplitSeq(facts, ", ") {
			if !strings.Contains(spans[i], fact) {
				t.Errorf("no %s in %s", fact, spans[i])
			}
		}
	}
}

const (
	team = `checks: ["true # CHECK"]
flows: {f: [{name: build, leader-worker: {worker: {builder-reviewer: {builder: worker}}}}]}`
	teamScript = `case $CONVENE_ROLE:$CONVENE_TASK:$CONVENE_ATTEMPT in
		plan:*) echo '{"contract": {"text": "CONTRACT"}, "tasks": [{"id": "a", "goal": "GOAL"}, {"id": "b", "goal": "GOAL", "after": ["a"]}]}' ;;
		review:*) echo '{"findings": []}' ;;
		checkpoint:*) echo '{"on_track": true}' ;;
		work:a:1) echo CRASH; exit 1 ;;
		*) did $CONVENE_TASK.txt ;;
		esac`
)

func TestRunIsOneTraceWithNoneOfItsText(t *testing.T) {
	m := project(t, team, teamScript)
	c := newCollector(t, m)
	m.Env = append(m.Env, "OTEL_RESOURCE_ATTRIBUTES=service.name=night%20shift")
	exits(t, m, 0, "run", "-f", "f", "The id takes the first words only: PRIVATE")

	tree := c.tree(t)
	has(t, tree["convene f"], "STATUS_CODE_OK, convene.status=done, convene.cost_usd=2.25 ")
	has(t, tree["build/a/review/security"], "under=build/a/review, convene.role=review")
	has(t, tree["build/a/build"], "convene.agent=worker, convene.role=work, convene.status=done, convene.attempts=2, convene.cost_usd=0.5, "+
		"gen_ai.usage.input_tokens=200, gen_ai.usage.output_tokens=14, convene.input_bytes=, convene.output_bytes=36")
	c.Lock()
	defer c.Unlock()
	for text := range strings.FieldsSeq("private PRIVATE CHECK CONTRACT GOAL CRASH CODE ANSWER") {
		if bytes.Contains(c.raw, []byte(text)) {
			t.Errorf("the trace holds %s", text)
		}
	}
	if !bytes.Contains(c.raw, []byte("night shift")) {
		t.Error("the service is not named")
	}
}

func TestPauseAndResumeRepeatNoSpan(t *testing.T) {
	m := project(t, team, teamScript)
	c := newCollector(t, m)
	exits(t, m, 3, "run", "-f", "f", "--budget", "0.2", "task")
	c.setDown(true) // what it misses goes out with the rest
	exits(t, m, 3, "resume", "--budget", "1.2")
	c.setDown(false)
	exits(t, m, 0, "resume", "--budget", "9")

	tree := c.tree(t)
	has(t, tree["convene f"], "convene.status=done")
	for _, step := range []string{"build/plan", "build/a/build", "build/b/review/security"} {
		has(t, tree[step], "convene.status=done")
	}
}

func TestWorkAfterAFailureHasSpansOfItsOwn(t *testing.T) {
	m := project(t, "checks: []\nflows: {f: [{name: first, agent: worker}, {name: outer, chain: [{name: second, agent: worker}]}]}",
		`test $CONVENE_STEP = first -o -n "$MENDED" && did "${CONVENE_STEP##*/}"`)
	c := newCollector(t, m)
	exits(t, m, 1, "run", "-f", "f", "task")
	m.Env = append(m.Env, "MENDED=1")
	exits(t, m, 0, "resume")

	tree := c.tree(t)
	has(t, tree["convene f"], "STATUS_CODE_ERROR, convene.reason=agent_failed")
	has(t, tree["convene resume"], "under=convene f, convene.status=done, convene.cost_usd=0.25")
	has(t, tree["first"], "under=convene f")
	has(t, tree["outer"], "under=convene f, STATUS_CODE_ERROR", "under=convene resume, STATUS_CODE_OK")
	has(t, tree["outer/second"], "convene.status=failed", "convene.status=done, convene.cost_usd=0.25")
}

func TestBadCollectorLeavesTheOutcomeAlone(t *testing.T) {
	m := project(t, "checks: []", "did a.txt")
	m.Env = append(m.Env, "OTEL_EXPORTER_OTLP_HEADERS=Bearer SESAME") // with no name, by mistake
	for name, handler := range map[string]http.HandlerFunc{
		"dead": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"silent": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"refusing": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "wrong key SESAME", http.StatusUnauthorized)
		},
	} {
		server := httptest.NewServer(handler)
		m.Env = append(m.Env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+server.URL)
		result := exits(t, m, 0, "run", "-f", "single", "task")
		if server.Close(); !strings.Contains(result.Stderr, "the trace was not sent") || strings.Contains(result.Stderr, "SESAME") {
			t.Errorf("%s: %v", name, result)
		}
	}
}
