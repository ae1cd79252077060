package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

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
	spans, err := unsentSpans(run.Dir, sent)
	if err != nil || len(spans) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client := otlptracehttp.NewClient(otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}))
	if err := errors.Join(client.Start(ctx), client.UploadTraces(ctx, []*trace.ResourceSpans{{
		Resource:   &resource.Resource{Attributes: resourceAttributes(version)},
		ScopeSpans: []*trace.ScopeSpans{{Scope: &common.InstrumentationScope{Name: "convene", Version: version}, Spans: spans}},
	}})); err != nil {
		// The error's own words could hold a key.
		if ctx.Err() != nil {
			return fmt.Errorf("the trace was not sent: the collector did not answer in %s", patience)
		}
		return errors.New("the trace was not sent: the collector refused it, or is not there; it must speak OTLP over HTTP")
	}
	for _, span := range spans {
		before = fmt.Appendf(before, "%x\n", span.SpanId)
	}
	return os.WriteFile(record, before, 0o600)
}

func resourceAttributes(version string) (attributes []*common.KeyValue) {
	values := map[string]string{"service.name": "convene", "service.version": version}
	for pair := range strings.SplitSeq(os.Getenv("OTEL_RESOURCE_ATTRIBUTES"), ",") {
		key, encoded, paired := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(encoded)); paired && err == nil {
			values[strings.TrimSpace(key)] = value
		}
	}
	values["service.name"] = cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), values["service.name"])
	for _, key := range slices.Sorted(maps.Keys(values)) {
		attributes = append(attributes, word(key, values[key]))
	}
	return attributes
}
