package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"convene/contracts"
	"convene/logs"
)

const (
	traceIDBytes = 16
	spanIDBytes  = 8
	// rootPath stands for a segment's root span. It is what path.Dir returns for a top-level step.
	rootPath = "."
)

// finalSpans reads a journal, and returns the spans that were final at the end of each execution.
// A span that was final at several ends is returned several times.
func finalSpans(dir logs.Dir) ([]*trace.Span, error) {
	reader := logs.NewReader(dir)
	current := segment{run: reader.Run}
	runFailed := false
	var spans []*trace.Span
	err := reader.ReadNew(func(e contracts.Event) {
		switch {
		case e.Execution != nil && runFailed:
			current.start = e.Time
			runFailed = false
		case e.End != nil:
			runFailed = e.End.Outcome == contracts.Failed
			spans = append(spans, current.finalSpans()...)
		}
	})
	return spans, err
}

// segment is the part of a run from its start, or from a resume after a failure, until it is done or fails.
// A failure closes every span, so the work after it needs spans of its own.
type segment struct {
	run   *logs.Run
	start time.Time // zero for the first segment
}

// first returns the first segment of the same run.
func (s segment) first() segment { return segment{run: s.run} }

// finalSpans returns a span for each step that cannot change any more, and the root span once the run is finished.
func (s segment) finalSpans() []*trace.Span {
	var spans []*trace.Span
	if s.run.IsFinished() {
		spans = append(spans, s.rootSpan())
	}
	for _, step := range s.run.Steps {
		if s.hasFinalSpan(step) {
			spans = append(spans, s.stepSpan(step))
		}
	}
	return spans
}

func (s segment) hasFinalSpan(step *logs.Step) bool {
	if step.Began.IsZero() {
		return false
	}
	if !s.run.StatusOf(step).Ended() {
		return s.run.IsFinished()
	}
	endedInEarlierSegment := !step.Ended.IsZero() && step.Ended.Before(s.start)
	return !endedInEarlierSegment
}

func (s segment) rootSpan() *trace.Span {
	spec, end := s.run.Spec, s.run.End
	span := s.newSpan(rootPath, logs.Period{Began: s.run.Began}, end.Outcome == contracts.Failed)
	if s.start.IsZero() {
		span.Name = "convene " + spec.FlowName
	} else {
		span.Name = "convene resume"
		span.ParentSpanId = s.first().spanID(rootPath)
	}
	span.Attributes = append(usageAttributes(s.launches(s.run.Steps...)),
		stringAttribute("convene.run", spec.Run),
		stringAttribute("convene.flow", spec.FlowName),
		stringAttribute("convene.status", end.Outcome),
		stringAttribute("convene.reason", end.Reason),
	)
	return span
}

func (s segment) stepSpan(step *logs.Step) *trace.Span {
	stepPath := string(step.ID)
	status := s.run.StatusOf(step)
	span := s.newSpan(stepPath, step.Period, status == contracts.StepFailed)
	span.Name = stepPath
	span.ParentSpanId = s.spanID(path.Dir(stepPath))
	span.Attributes = append(callAttributes(s.launches(step)), stringAttribute("convene.status", status))
	return span
}

// newSpan returns a span for the part of period that lies in the segment.
func (s segment) newSpan(stepPath string, period logs.Period, failed bool) *trace.Span {
	start := period.Began
	if start.Before(s.start) {
		start = s.start
	}
	end := cmp.Or(period.Ended, s.run.LastTime)
	code := trace.Status_STATUS_CODE_OK
	if failed {
		code = trace.Status_STATUS_CODE_ERROR
	}
	return &trace.Span{
		TraceId:           s.first().hash("")[:traceIDBytes],
		SpanId:            s.spanID(stepPath),
		Kind:              trace.Span_SPAN_KIND_INTERNAL,
		Status:            &trace.Status{Code: code},
		StartTimeUnixNano: uint64(start.UnixNano()),
		EndTimeUnixNano:   uint64(end.UnixNano()),
	}
}

func (s segment) spanID(stepPath string) []byte { return s.hash(stepPath)[:spanIDBytes] }

// hash is the source of ids. It is the same in every process, so a resume can tell which spans were sent.
func (s segment) hash(stepPath string) []byte {
	sum := sha256.Sum256(fmt.Appendln(nil, s.run.Spec.Run, s.run.Began.UTC(), s.start.UTC(), stepPath))
	return sum[:]
}

// launches returns the launches of steps that began in the segment.
func (s segment) launches(steps ...*logs.Step) []*logs.Launch {
	var launches []*logs.Launch
	for _, step := range steps {
		for _, launch := range step.Launches {
			if !launch.Began.Before(s.start) {
				launches = append(launches, launch)
			}
		}
	}
	return launches
}

func callAttributes(launches []*logs.Launch) []*common.KeyValue {
	if len(launches) == 0 {
		return nil
	}
	var inputBytes, outputBytes int
	for _, launch := range launches {
		if reply := launch.Reply; reply != nil {
			inputBytes += reply.BriefSize
			outputBytes += len(reply.Answer)
		}
	}
	last := launches[len(launches)-1]
	return append(usageAttributes(launches),
		stringAttribute("convene.agent", last.Agent),
		stringAttribute("convene.role", last.Role),
		stringAttribute("convene.cli", last.CLI),
		stringAttribute("gen_ai.request.model", last.Model),
		intAttribute("convene.attempts", last.Attempt),
		intAttribute("convene.input_bytes", inputBytes),
		intAttribute("convene.output_bytes", outputBytes),
	)
}

func usageAttributes(launches []*logs.Launch) []*common.KeyValue {
	usage := totalUsage(launches)
	attributes := []*common.KeyValue{
		intAttribute("gen_ai.usage.input_tokens", usage.InputTokens),
		intAttribute("gen_ai.usage.output_tokens", usage.OutputTokens),
	}
	if usage.Cost != nil {
		attributes = append(attributes, floatAttribute("convene.cost_usd", *usage.Cost))
	}
	if usage.Estimated {
		attributes = append(attributes, boolAttribute("convene.cost_estimated", true))
	}
	return attributes
}

func stringAttribute[T ~string](key string, value T) *common.KeyValue {
	typed := &common.AnyValue_StringValue{StringValue: string(value)}
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: typed}}
}

func intAttribute[T int | int64](key string, value T) *common.KeyValue {
	typed := &common.AnyValue_IntValue{IntValue: int64(value)}
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: typed}}
}

func floatAttribute(key string, value float64) *common.KeyValue {
	typed := &common.AnyValue_DoubleValue{DoubleValue: value}
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: typed}}
}

func boolAttribute(key string, value bool) *common.KeyValue {
	typed := &common.AnyValue_BoolValue{BoolValue: value}
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: typed}}
}
