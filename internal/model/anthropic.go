package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// anthropic is the Messages API, as Claude Code uses it.
type anthropic struct{}

func init() { formats["POST /v1/messages"] = anthropic{} }

const claudeAnswerTool = "StructuredOutput"

// claudeAdditions are the openings of what Claude Code itself says in the user's name.
var claudeAdditions = []string{
	"<system-reminder>",
	"[Request interrupted by user",
	"[structured-output-enforce]",
}

type anthropicRequest struct {
	Model    string
	Stream   bool
	System   anthropicContent
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content anthropicContent
	}
	OutputConfig struct{ Effort string } `json:"output_config"`
}

// anthropicContent is a list of blocks, for which a bare string is shorthand.
type anthropicContent []struct {
	Type    string
	Text    string
	Content anthropicContent
	IsError bool `json:"is_error"`
}

func (c *anthropicContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	type plain anthropicContent
	return json.Unmarshal(data, (*plain)(c))
}

func (c anthropicContent) text() string {
	var texts []string
	for _, block := range c {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c anthropicContent) addTo(req *Request) {
	for _, block := range c {
		added := slices.ContainsFunc(claudeAdditions, func(opening string) bool {
			return strings.HasPrefix(block.Text, opening)
		})
		switch {
		case block.Type == "tool_result":
			req.addResult(ToolResult{Text: block.Content.text(), Failed: block.IsError})
		case block.Type == "text" && !added:
			req.addPrompt(block.Text)
		}
	}
}

func (anthropic) decode(_ string, body []byte) (Request, error) {
	var wire anthropicRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, fmt.Errorf("decode request: %w", err)
	}
	req := Request{System: wire.System.text(), Model: wire.Model, Effort: wire.OutputConfig.Effort, Stream: wire.Stream}
	for _, tool := range wire.Tools {
		req.Tools = append(req.Tools, tool.Name)
	}
	for _, message := range wire.Messages {
		switch message.Role {
		case "assistant":
			req.addTurn()
		case "user":
			message.Content.addTo(&req)
		}
	}
	return req, nil
}

func (anthropic) encodeError(e Error) []byte {
	return marshal(object{"type": "error", "error": object{"type": e.Type, "message": e.Message}})
}

func (anthropic) encode(req Request, reply Reply) (response, error) {
	blocks, err := anthropicBlocks(req, reply)
	if err != nil {
		return response{}, err
	}
	content, stop := []object{}, "end_turn"
	for _, block := range blocks {
		content = append(content, block.whole)
		if block.whole["type"] == "tool_use" {
			stop = "tool_use"
		}
	}
	message := object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": req.Model,
		"content": content, "stop_reason": stop, "stop_sequence": nil, "usage": anthropicUsage(reply.Usage),
	}
	if req.Stream {
		return anthropicStream(message, blocks, reply.Usage), nil
	}
	body := marshal(message)
	return response{"application/json", body[:len(body)/2], body[len(body)/2:]}, nil
}

func anthropicUsage(u Usage) object {
	return object{
		"input_tokens": u.Input, "output_tokens": u.Output,
		"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
	}
}

func anthropicStream(message object, blocks []anthropicBlock, usage Usage) response {
	var events [][]byte
	emit := func(name string, fields object) {
		events = append(events, fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, marshal(with(fields, object{"type": name}))))
	}

	usage.Output = 1 // the real API does not know the count yet, and whoever adds up usage must cope with that
	emit("message_start", object{"message": with(message, object{
		"content": []object{}, "stop_reason": nil, "usage": anthropicUsage(usage),
	})})
	for i, block := range blocks {
		emit("content_block_start", object{"index": i, "content_block": with(block.whole, block.blanks)})
		for _, delta := range block.deltas {
			emit("content_block_delta", object{"index": i, "delta": delta})
		}
		emit("content_block_stop", object{"index": i})
	}
	emit("message_delta", object{
		"delta": object{"stop_reason": message["stop_reason"], "stop_sequence": nil}, "usage": message["usage"],
	})
	emit("message_stop", object{})

	cut := min(3, len(events)-2) // after the first delta, if there is one
	return response{"text/event-stream", slices.Concat(events[:cut]...), slices.Concat(events[cut:]...)}
}

// anthropicBlock is a piece of content. A stream starts it with the blanks in place, and the deltas fill them.
type anthropicBlock struct {
	whole, blanks object
	deltas        []object
}

func anthropicBlocks(req Request, reply Reply) ([]anthropicBlock, error) {
	var blocks []anthropicBlock
	if reply.Thinking != "" {
		blocks = append(blocks, anthropicThinking(reply.Thinking))
	}
	if reply.Text != "" {
		blocks = append(blocks, anthropicText(reply.Text))
	}
	for _, call := range reply.Calls {
		if answer, ok := call.(answerCall); ok && !req.Offers(claudeAnswerTool) {
			blocks = append(blocks, anthropicText(answer.json))
			continue
		}
		tool := claudeTool(call)
		input, err := json.Marshal(tool.input)
		if err != nil {
			return nil, fmt.Errorf("input of %s: %w", tool.name, err)
		}
		blocks = append(blocks, anthropicToolUse(tool.name, input))
	}
	return blocks, nil
}

func claudeTool(call Call) toolCall {
	switch call := call.(type) {
	case writeCall:
		return toolCall{"Write", object{"file_path": call.path, "content": call.content}}
	case runCall:
		return toolCall{"Bash", object{"command": call.command}}
	case answerCall:
		return toolCall{claudeAnswerTool, json.RawMessage(call.json)}
	default:
		return call.(toolCall)
	}
}

func anthropicText(text string) anthropicBlock {
	return anthropicBlock{
		whole:  object{"type": "text", "text": text},
		blanks: object{"text": ""},
		deltas: []object{{"type": "text_delta", "text": text}},
	}
}

func anthropicThinking(text string) anthropicBlock {
	signature := newID("")
	return anthropicBlock{
		whole:  object{"type": "thinking", "thinking": text, "signature": signature},
		blanks: object{"thinking": "", "signature": ""},
		deltas: []object{{"type": "thinking_delta", "thinking": text}, {"type": "signature_delta", "signature": signature}},
	}
}

func anthropicToolUse(name string, input json.RawMessage) anthropicBlock {
	return anthropicBlock{
		whole:  object{"type": "tool_use", "id": newID("toolu_"), "name": name, "input": input},
		blanks: object{"input": object{}},
		deltas: []object{{"type": "input_json_delta", "partial_json": string(input)}},
	}
}
