package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// chat is OpenAI's chat completions API, as OpenCode and OpenClaw use it.
type chat struct{}

func init() { formats["POST /v1/chat/completions"] = chat{} }

// chatAdditions are the openings of what a CLI itself says in the user's name.
var chatAdditions = []string{
	"<system-reminder>",
}

type chatRequest struct {
	Model    string
	Stream   bool
	Effort   string `json:"reasoning_effort"`
	Tools    []struct{ Function struct{ Name string } }
	Messages []struct {
		Role    string
		Content anthropicContent // text has the same two shapes in both APIs
	}
}

func (chat) decode(_ string, body []byte) (Request, error) {
	var wire chatRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, fmt.Errorf("decode request: %w", err)
	}
	req := Request{Model: wire.Model, Effort: wire.Effort, Stream: wire.Stream}
	for _, tool := range wire.Tools {
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	for _, message := range wire.Messages {
		text := message.Content.text()
		switch message.Role {
		case "system", "developer":
			req.System += text
		case "assistant":
			req.addTurn()
		case "tool":
			req.addResult(ToolResult{Text: text}) // this API has no mark for a failure
		case "user":
			if !slices.ContainsFunc(chatAdditions, func(opening string) bool { return strings.HasPrefix(text, opening) }) {
				req.addPrompt(text)
			}
		}
	}
	return req, nil
}

func (chat) encodeError(e Error) []byte {
	return marshal(object{"error": object{"type": e.Type, "code": e.Type, "message": e.Message}})
}

func (chat) encode(req Request, reply Reply) (response, error) {
	text, calls, finish := reply.Text, []object(nil), "stop"
	for _, call := range reply.Calls {
		if answer, ok := call.(answerCall); ok {
			text += answer.json
			continue
		}
		tool := chatTool(req, call)
		input, err := json.Marshal(tool.input)
		if err != nil {
			return response{}, fmt.Errorf("input of %s: %w", tool.name, err)
		}
		function := object{"name": tool.name, "arguments": string(input)}
		calls, finish = append(calls, object{"index": len(calls), "id": newID("call_"), "type": "function", "function": function}), "tool_calls"
	}

	deltas := []object{{"role": "assistant"}}
	if reply.Thinking != "" {
		deltas = append(deltas, object{"reasoning_content": reply.Thinking})
	}
	if text != "" {
		deltas = append(deltas, object{"content": text})
	}
	if calls != nil {
		deltas = append(deltas, object{"tool_calls": calls})
	}
	head := object{"id": newID("chatcmpl-"), "created": 1, "model": req.Model}
	if req.Stream {
		return chatStream(head, deltas, finish, reply.Usage), nil
	}
	message := object{}
	for _, delta := range deltas {
		message = with(message, delta)
	}
	body := marshal(with(head, object{
		"object": "chat.completion", "usage": chatUsage(reply.Usage),
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
	}))
	return response{"application/json", body[:len(body)/2], body[len(body)/2:]}, nil
}

func chatStream(head object, deltas []object, finish string, usage Usage) response {
	var events [][]byte
	emit := func(fields object) {
		events = append(events, fmt.Appendf(nil, "data: %s\n\n", marshal(with(head, with(fields, object{"object": "chat.completion.chunk"})))))
	}
	for _, delta := range deltas {
		emit(object{"choices": []object{{"index": 0, "delta": delta}}})
	}
	emit(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}})
	emit(object{"choices": []object{}, "usage": chatUsage(usage)})
	events = append(events, []byte("data: [DONE]\n\n"))

	cut := min(2, len(deltas)) // after the first content, if there is any
	return response{"text/event-stream", slices.Concat(events[:cut]...), slices.Concat(events[cut:]...)}
}

// chatUsage counts what was written to the cache as plain input, since this API does not tell them apart.
func chatUsage(u Usage) object {
	prompt := u.Input + u.CacheRead + u.CacheWrite
	return object{
		"prompt_tokens": prompt, "completion_tokens": u.Output, "total_tokens": prompt + u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead},
	}
}

// chatTool knows the CLI by its tools, of which a reader may have neither: OpenCode has bash and glob, and OpenClaw exec.
func chatTool(req Request, call Call) toolCall {
	shell, path := "exec", "path"
	if req.Offers("bash") || req.Offers("glob") {
		shell, path = "bash", "filePath"
	}
	switch call := call.(type) {
	case writeCall:
		return toolCall{"write", object{path: call.path, "content": call.content}}
	case runCall:
		return toolCall{shell, object{"command": call.command}}
	default:
		return call.(toolCall)
	}
}
