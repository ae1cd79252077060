package agents

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/worker/process"
)

// openclawResult is all that OpenClaw prints: one indented object, at the very end.
type openclawResult struct {
	OK          bool
	Status      string
	Final       string // all the messages, run together
	Payloads    []openclawPayload
	Usage       struct{ Input, Output, CacheRead, CacheWrite int64 }
	CostUSD     float64
	ToolSummary struct {
		Calls, Failures int
		Tools           []string
	}
	Error struct{ Message, Kind string }
}

// openclawPayload is one message or thought.
type openclawPayload struct {
	Text                               string
	IsError, IsReasoning, IsCommentary bool
}

// answer returns the last message that is no commentary.
func (r openclawResult) answer() string {
	var last string
	for _, payload := range r.Payloads {
		if payload.IsError || payload.IsReasoning || payload.IsCommentary {
			continue
		}
		last = cmp.Or(payload.Text, last)
	}
	return cmp.Or(last, r.Final)
}

// openclawParser collects the lines between a lone "{" and a lone "}".
type openclawParser struct {
	turn   *Turn
	object []byte
}

func (p *openclawParser) ParseLine(line []byte, _ bool) ParsedLine {
	line = bytes.TrimRight(line, "\r\n")
	if string(line) == "{" {
		p.object = nil // anything earlier was printed by a plugin
	}
	if len(p.object) < maxEventSize {
		p.object = append(p.object, line...)
	}
	if string(line) != "}" {
		return ParsedLine{}
	}
	result, _ := decodeObject[openclawResult](p.object)
	if result.Status == "" {
		return ParsedLine{}
	}
	p.handleResult(result)
	return ParsedLine{Kind: process.Final}
}

// openclawRawError captures the last error of the API in OpenClaw's log.
var openclawRawError = lazyregexp.New(`(?s).*rawError=([^\n]+)`)

// Close adds the API's reason for refusing a request, which appears only in OpenClaw's log.
func (p *openclawParser) Close(_ process.Exit, stderr string) {
	failure := p.turn.Error
	if failure == nil || failure.Class != Crash {
		return
	}
	if match := openclawRawError.FindStringSubmatch(stderr); match != nil && match[1] != failure.Detail {
		failure.Detail += " (" + match[1] + ")"
	}
}

func (p *openclawParser) handleResult(result openclawResult) {
	tokens := result.Usage
	p.turn.Usage = contracts.Usage{
		InputTokens:  tokens.Input + tokens.CacheRead + tokens.CacheWrite,
		CachedTokens: tokens.CacheRead,
		OutputTokens: tokens.Output,
	}
	if result.CostUSD > 0 { // 0 may mean that the model has no price
		p.turn.Usage.Cost = &result.CostUSD
	}
	p.emitActivities(result)
	if result.OK {
		p.turn.finish(result.answer())
		return
	}
	p.turn.Error = classifyOpenClawError(result.Error.Kind, cmp.Or(result.Error.Message, result.Status))
}

func (p *openclawParser) emitActivities(result openclawResult) {
	if summary := result.ToolSummary; summary.Calls > 0 {
		counts := fmt.Sprintf("calls: %d, failed: %d", summary.Calls, summary.Failures)
		p.turn.emitToolUse(strings.Join(summary.Tools, ", "), counts)
	}
	for _, payload := range result.Payloads {
		switch {
		case payload.IsError:
			continue
		case payload.IsReasoning:
			p.turn.emit(contracts.Thought, payload.Text)
		default:
			p.turn.emit(contracts.Said, payload.Text)
		}
	}
}
