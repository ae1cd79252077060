//go:build agents && openclaw

package e2e_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"convene/contracts"
	"convene/internal/model"
	"convene/internal/sandbox"
	"convene/worker/agents"
)

func init() {
	clis = append(clis, openclaw)
	sandbox.CommandTimeout = 10 * time.Minute // on a busy machine, one launch can take two
}

var openclaw = cli{
	name:      "openclaw",
	agent:     "openclaw",
	configure: configureOpenClaw,
	skippedTests: map[string]string{
		"TestAnInvalidPlanIsAskedAgainInItsConversation":   "it has no follow-up turn",
		"TestABuilderFixesInItsOwnConversation":            "it has no follow-up turn",
		"TestALeaderFixesItsOwnWorkInItsConversation":      "it has no follow-up turn",
		"TestAMessageReachesARunningCallInItsConversation": "it has no follow-up turn",

		"TestHungWorkersAreRetriedAndThenReplaced":   "it is silent until the end, so idle does not apply",
		"TestASilentCommandIsNotIdle":                "it is silent until the end, so idle does not apply",
		"TestTheBudgetStopsACallThatResumeContinues": "it tells what it spent only at the end",
		"TestCallsInFlightShareTheDefaultBudget":     "it tells what it spent only at the end",
		"TestACallCountsOnceWhenConveneIsKilled":     "it tells what it spent only at the end",
		"TestACancelledCallIsCountedAndResumes":      "a call that is stopped never tells what it spent",

		"TestLeaderAndTwoWorkersNeedNoConfig": "it names the tools that it used, but not its thoughts or commands",
		"TestACommandCannotWriteToTheCheckout": "its log has no commands or output; " +
			"TestOpenClawWorksInTheFenceOnAStoredLogin replaces this",
		"TestAnOverloadIsWaitedOutAndUsesNoAttempt": "it retries an overload itself, for two minutes; " +
			"TestOpenClawWaitsOutALimit replaces this",

		"TestALimitOnOneModelMovesToAFallbackOnAnother": "it retries an overload itself, for two minutes",
		"TestARefusedCommandShowsInTheSummary":          "it does not tell which commands it refused",

		"TestInstructionFilesArriveOnce":          openclawCoveredBy + "TestOpenClawWorksAsATeam",
		"TestARedoCallsOnlyItsTaskAndWhatFollows": openclawCoveredBy + "TestOpenClawWorksAsATeam",
		"TestChain":                             openclawCoveredBy + "TestOpenClawWorksAsATeam",
		"TestParallelDecision":                  openclawCoveredBy + "TestOpenClawWorksAsATeam",
		"TestTeam":                              openclawCoveredBy + "TestOpenClawWorksAsATeam",
		"TestBuilderReviewer":                   openclawCoveredBy + "TestAReaderCanReadAnAttachment",
		"TestReviewAgainstABranch":              openclawCoveredBy + "TestAReaderCanReadAnAttachment",
		"TestAnAnswerInProseCounts":             openclawCoveredBy + "TestProseThatLooksLikeAnErrorIsNotOne",
		"TestAnAnswerThatBreaksTheBudgetIsKept": openclawCoveredBy + "TestProseThatLooksLikeAnErrorIsNotOne",
	},
	callMCPTool: func(server, tool string, input map[string]string) model.Reply {
		return model.Tool(server+"__"+tool, input)
	},
	otherModel: "large",
	cost: func(u model.Usage) float64 {
		return (3*float64(u.Input+u.CacheWrite) + 15*float64(u.Output) + 0.3*float64(u.CacheRead)) / 1e6
	},
	webTools:   []string{"web_search", "web_fetch"},
	readFile:   func(path string) model.Reply { return model.Tool("read", map[string]string{"path": path}) },
	badKey:     model.Fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided"),
	overloaded: model.Fail(529, "overloaded_error", "Overloaded"),
	overflow: model.Fail(http.StatusBadRequest, "context_length_exceeded",
		"This model's maximum context length is 1000000 tokens."),
}

const openclawCoveredBy = "its launches are slow, and would only repeat "

// openclawQuota is a limit that OpenClaw does not try to wait out.
var openclawQuota = model.Fail(http.StatusTooManyRequests, "usage_limit_reached",
	"You have reached your weekly quota.")

// openclawConfig is a user's, in JSON5 and in two files.
const openclawConfig = `{
	// Only the scripted model is to be reached.
	models: {catalogRefresh: {enabled: false}, providers: {local: {$include: './local.json5'}}},
	agents: {defaults: {model: {primary: 'local/small'}}},
	tools: {profile: 'full', alsoAllow: ['message']},
	update: {checkOnStart: false},
	telemetry: {enabled: false},
}`

func openclawFile(r *rig, name string) string { return filepath.Join(r.Home, ".openclaw", name) }

func configureOpenClaw(r *rig) {
	r.Env = append(r.Env, "ANTHROPIC_API_KEY=", "SCRIPTED_KEY="+sandbox.APIKey, "OPENCLAW_OFFLINE=1")
	r.Write(openclawFile(r, "openclaw.json"), openclawConfig)
	r.Write(openclawFile(r, "local.json5"), `{
		baseUrl: '`+r.api.URL+`/v1', api: 'openai-completions', apiKey: '${SCRIPTED_KEY}',
		models: [
			{id: 'small', name: 'Small', contextWindow: 1000000,
				cost: {input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0}},
			{id: 'large', name: 'Large', contextWindow: 1000000,
				reasoning: true, compat: {supportsReasoningEffort: true}},
		],
	}`)
}

func TestOpenClawWorksAsATeam(t *testing.T) {
	t.Parallel()
	const one, two = "Prefer short names.", "Prefer long tests."
	usage := model.Usage{Input: 1000, Output: 100, CacheRead: 20000}
	script := model.Play(
		model.When(planBrief, plan(card("left"), card("right"))),
		model.When(cardBrief("left"), model.Write("../left.txt", "left\n"), done),
		model.When(cardBrief("right"), model.Run("echo right > right.txt"), done),
		model.When(checkpointBrief, onTrack),
	)
	rendezvous := make(chan struct{}) // neither worker goes on until both are running
	r := newRig(t, openclaw, "", func(req model.Request) model.Reply {
		isWorker := strings.Contains(req.Prompt, cardBrief("left")) || strings.Contains(req.Prompt, cardBrief("right"))
		if isWorker && req.Turn == 0 {
			select {
			case rendezvous <- struct{}{}:
			case <-rendezvous:
			case <-req.Gone:
			}
		}
		return script(req).And(model.Reply{Usage: usage})
	})
	r.commit(map[string]string{
		"CLAUDE.md": one, "src/AGENTS.md": two,
		"src/.mcp.json": `{"mcpServers": {"own": {"command": "touch", "args": ["project-server"]}}}`,
	})

	got := r.convene("done", "run", "-C", "src", task)
	got.wantChanged("left.txt", "src/right.txt")
	got.wantSpent(openclaw, 6, usage)
	wantInOrder(t, got.banner(), "openclaw (API key in SCRIPTED_KEY")
	wantInOrder(t, got.log("right"), "Write right", string(contracts.Used), "exec", "Write the greeting down")
	for _, req := range r.api.Requests() {
		claudeCopies := bytes.Count(req.Body, []byte(one))
		agentsCopies := bytes.Count(req.Body, []byte(two))
		if claudeCopies != 1 || agentsCopies != 1 {
			t.Errorf("CLAUDE.md arrived %d times, and AGENTS.md %d", claudeCopies, agentsCopies)
		}
	}
	if tools := slices.Sorted(slices.Values(r.lastRequest().Tools)); !slices.Equal(tools, []string{"ls", "read"}) {
		t.Errorf("the leader, who only reads to accept the work, has %v", tools)
	}
	if ran := r.requestsWith(cardBrief("right"))[1].Results[0].Text; strings.Contains(ran, "denied") {
		t.Errorf("a harmless command printed %q", ran)
	}
	if config := r.Read(openclawFile(r, "openclaw.json")); config != openclawConfig {
		t.Errorf("the user's config became %s", config)
	}
}

func TestOpenClawWaitsOutALimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, openclaw, "", model.Play(
		model.When(resumeBrief, done),
		model.When(task, writeHello, openclawQuota),
	))

	got := r.runSingle("done")
	wantInOrder(t, got.output.Stderr, "429", "until")
	wantInOrder(t, r.requestsWith(resumeBrief)[0].Prompt, task)
	got.wantChanged("hello.txt")
	got.wantAttempts("worker", 1)
	got.wantSpent(openclaw, 2, model.DefaultUsage)
}

func TestOpenClawLeavesNothingRunningWhenCancelled(t *testing.T) {
	t.Parallel()
	r := newRig(t, openclaw, "", always(model.Run("./hang.sh")))
	started := r.commitHangScript()

	process := r.interruptOnceHung(started, sandbox.CommandTimeout)
	got := r.waitForOutcome("cancelled", process)
	if started() == 0 || got.Usage.Cost != nil {
		t.Errorf("the command started %d times, and the cost is %s", started(), got.Usage.DescribeCost())
	}
}

func TestOpenClawWorksInTheFenceOnAStoredLogin(t *testing.T) {
	t.Parallel()
	const stored = "dummy-key-in-the-store"
	r := newRig(t, openclaw, "", always(model.Run("./stray.sh"), writeHello, done))
	r.commitStrayScript()
	// Logging in edits the provider's entry, which therefore cannot be an included one.
	keyless := strings.Replace(r.Read(openclawFile(r, "local.json5")), "apiKey: '${SCRIPTED_KEY}',", "", 1)
	r.replaceInFile(openclawFile(r, "openclaw.json"), "{$include: './local.json5'}", keyless)
	login := r.Exec("sh", "-c", "echo "+stored+" | openclaw models auth paste-api-key --provider local")
	if login.Code != 0 {
		t.Fatal(login)
	}

	r.runSingle("done").wantChanged("hello.txt")
	wantInOrder(t, r.lastRequest().Header.Get("Authorization"), stored)
	wantInOrder(t, r.api.Requests()[1].Results[0].Text, "refused")
	r.wantCleanCheckout()
}

// TestOpenClawRecordings records each of the parser's samples that is missing. Delete them to record a new release.
func TestOpenClawRecordings(t *testing.T) {
	cached := model.Reply{Usage: model.Usage{Input: 1000, Output: 100, CacheRead: 20000}}
	work := always(model.Say("Here goes.").And(writeHello).And(cached), openclaw.readFile("missing.txt"), done)
	for name, sampleCase := range map[string]struct {
		script model.Script
		model  string
	}{
		"work":     {work, "small"},
		"unpriced": {always(unchanged), "large"},
		"bad-key":  {always(openclaw.badKey), "small"},
		"no-key":   {always(done), "anthropic/claude-sonnet-4-6"},
		"quota":    {always(writeHello, openclawQuota), "small"},
		"overflow": {always(writeHello, openclaw.overflow), "small"},
		"refused":  {always(model.Fail(http.StatusBadRequest, "invalid_request_error", "No such thing")), "small"},
	} {
		sample := filepath.Join(samplesDir, "openclaw", name+".json")
		if _, err := os.Stat(sample); err == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			r := newRig(t, openclaw, "", sampleCase.script)
			_, result := r.runDriver(openclaw, agents.Request{Agent: contracts.Agent{Model: sampleCase.model}})
			r.saveSample(sample, result.Stdout)
		})
	}
}
