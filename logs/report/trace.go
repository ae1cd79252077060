package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"convene/contracts"
	"convene/logs"
)

// patience is all that a collector may add to a run.
const patience = 2 * time.Second

// Trace sends the spans that are final and unsent to the collector that the standard variables name, if they name one.
func Trace(ctx context.Context, run *logs.Run, version string) error {
	off := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none"
	if off || os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return nil
	}
	record := run.Dir.File("spans.sent")
	before, _ := os.ReadFile(record) // none, the first time
	sent := map[string]bool{}
	for id := range strings.FieldsSeq(string(before)) {
		sent[id] = true
	}
	spans := slices.DeleteFunc(spansOf(run), func(span *trace.Span) bool { return sent[fmt.Sprintf("%x", span.SpanId)] })
	if len(spans) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client := otlptracehttp.NewClient(otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}))
	if err := errors.Join(client.Start(ctx), client.UploadTraces(ctx, []*trace.ResourceSpans{{
		Resource:   &resource.Resource{Attributes: resourceAttributes(version)},
		ScopeSpans: []*trace.ScopeSpans{{Scope: &common.InstrumentationScope{Name: "convene", Version: version}, Spans: spans}},
	}})); err != nil {
		return errors.New("the trace was not sent: the collector did not take it in time") // its own words could hold a key
	}
	for _, span := range spans {
		before = fmt.Appendf(before, "%x\n", span.SpanId)
	}
	return os.WriteFile(record, before, 0o600)
}

func resourceAttributes(version string) []*common.KeyValue {
	attributes := []*common.KeyValue{word("service.name", cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), "convene")), word("service.version", version)}
	for pair := range strings.SplitSeq(os.Getenv("OTEL_RESOURCE_ATTRIBUTES"), ",") {
		if key, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok && !strings.HasPrefix(key, "service.name") {
			attributes = append(attributes, word(key, value))
		}
	}
	return attributes
}

// spansOf gives a span for each step that is over, and for the run once it is.
// A step's span has one id for life, so nothing that a resume does sends it twice.
func spansOf(run *logs.Run) (spans []*trace.Span) {
	id := func(step string, size int) []byte {
		sum := sha256.Sum256(fmt.Append(nil, run.Charter.Run, run.Began.UnixNano(), " ", step))
		return sum[:size]
	}
	add := func(name, step string, period logs.Period, failed bool, attributes []*common.KeyValue) {
		span := &trace.Span{
			TraceId: id("", 16), SpanId: id(step, 8), Name: name, Kind: trace.Span_SPAN_KIND_INTERNAL, Attributes: attributes,
			StartTimeUnixNano: uint64(period.Began.UnixNano()), EndTimeUnixNano: uint64(period.Began.Add(period.Duration(run.Last)).UnixNano()),
			Status: &trace.Status{Code: trace.Status_STATUS_CODE_OK},
		}
		if step != "." {
			span.ParentSpanId = id(path.Dir(step), 8)
		}
		if failed {
			span.Status.Code = trace.Status_STATUS_CODE_ERROR
		}
		spans = append(spans, span)
	}
	r := run.Result()
	over := r.Outcome == contracts.Done || r.Outcome == contracts.Failed
	if over {
		add("convene "+r.Flow, ".", logs.Period{Began: run.Began}, r.Outcome == contracts.Failed, append(spent(r.Usage),
			word("convene.run", string(r.Run)), word("convene.flow", r.Flow), word("convene.status", string(r.Outcome)), word("convene.reason", string(r.Reason))))
	}
	for _, step := range run.Steps {
		if status := run.StatusOf(step); !step.Began.IsZero() && (over || status.Over()) {
			add(string(step.ID), string(step.ID), step.Period, status == contracts.StepFailed, append(callAttributes(step), word("convene.status", string(status))))
		}
	}
	return spans
}

func callAttributes(step *logs.Step) []*common.KeyValue {
	last := step.Latest()
	if last == nil {
		return nil
	}
	var input, output int
	for _, launch := range step.Launches {
		if reply := launch.Reply; reply != nil {
			input, output = input+reply.BriefSize, output+len(reply.Answer)
		}
	}
	return append(spent(step.Usage()),
		word("convene.agent", string(last.Agent)), word("convene.role", string(last.Role)), word("convene.cli", string(last.CLI)), word("gen_ai.request.model", last.Model),
		number("convene.attempts", int64(step.Attempts())), number("convene.input_bytes", int64(input)), number("convene.output_bytes", int64(output)))
}

func spent(usage contracts.Usage) []*common.KeyValue {
	attributes := []*common.KeyValue{number("gen_ai.usage.input_tokens", usage.InputTokens), number("gen_ai.usage.output_tokens", usage.OutputTokens)}
	if usage.Cost != nil {
		attributes = append(attributes, &common.KeyValue{Key: "convene.cost_usd", Value: &common.AnyValue{Value: &common.AnyValue_DoubleValue{DoubleValue: *usage.Cost}}})
	}
	return attributes
}

func word(key, value string) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: value}}}
}

func number(key string, value int64) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: value}}}
}
