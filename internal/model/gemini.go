package model

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// gemini is Google's generateContent API, as Gemini CLI uses it.
type gemini struct{}

func init() { formats["POST /v1beta/models/{call}"] = gemini{} }

// geminiAddition opens what Gemini CLI itself says in the user's name.
const geminiAddition = "<session_context>"

type geminiRequest struct {
	SystemInstruction geminiContent
	Contents          []geminiContent
	Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	GenerationConfig  struct {
		ThinkingConfig struct{ ThinkingLevel string }
	}
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

func (c geminiContent) addTo(req *Request) {
	for _, part := range c.Parts {
		if result := part.FunctionResponse; result != nil {
			req.addResult(ToolResult{Text: result.Response.Output + result.Response.Error, Failed: result.Response.Error != ""})
		} else if !strings.HasPrefix(part.Text, geminiAddition) {
			req.addPrompt(part.Text)
		}
	}
}

func (gemini) decode(address string, body []byte) (Request, error) {
	var wire geminiRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, fmt.Errorf("decode request: %w", err)
	}
	name, method, _ := strings.Cut(path.Base(address), ":")
	req := Request{Model: name, Stream: method == "streamGenerateContent", Effort: strings.ToLower(wire.GenerationConfig.ThinkingConfig.ThinkingLevel)}
	for _, part := range wire.SystemInstruction.Parts {
		req.System += part.Text
	}
	for _, tool := range wire.Tools {
		for _, function := range tool.FunctionDeclarations {
			req.Tools = append(req.Tools, function.Name)
		}
	}
	for _, content := range wire.Contents {
		if content.Role == "model" {
			req.addTurn()
		} else {
			content.addTo(&req)
		}
	}
	return req, nil
}

func (gemini) encodeError(e Error) []byte {
	return marshal(object{"error": object{"code": e.Status, "status": e.Type, "message": e.Message}})
}

func (gemini) encode(req Request, reply Reply) (response, error) {
	var parts []object
	if reply.Thinking != "" {
		parts = append(parts, object{"text": reply.Thinking, "thought": true})
	}
	if reply.Text != "" {
		parts = append(parts, object{"text": reply.Text})
	}
	for _, call := range reply.Calls {
		parts = append(parts, geminiPart(call))
	}
	chunk := func(parts []object, candidate, fields object) []byte {
		return marshal(with(fields, object{"candidates": []object{with(candidate, object{"content": object{"role": "model", "parts": parts}})}}))
	}
	stop, usage := object{"finishReason": "STOP"}, object{"usageMetadata": geminiUsage(reply.Usage)}
	if !req.Stream {
		body := chunk(parts, stop, usage)
		return response{"application/json", body[:len(body)/2], body[len(body)/2:]}, nil
	}
	var events [][]byte
	for _, part := range parts {
		events = append(events, fmt.Appendf(nil, "data: %s\n\n", chunk([]object{part}, object{}, object{})))
	}
	events = append(events, fmt.Appendf(nil, "data: %s\n\n", chunk([]object{{"text": ""}}, stop, usage)))
	return response{"text/event-stream", events[0], slices.Concat(events[1:]...)}, nil
}

func geminiPart(call Call) object {
	var tool toolCall
	switch call := call.(type) {
	case answerCall:
		return object{"text": call.json}
	case writeCall:
		tool = toolCall{"write_file", object{"file_path": call.path, "content": call.content}}
	case runCall:
		tool = toolCall{"run_shell_command", object{"command": call.command}}
	case toolCall:
		tool = call
	}
	return object{"functionCall": object{"name": tool.name, "args": tool.input}}
}

// geminiUsage puts half of the output down to thinking, which this API counts apart.
func geminiUsage(u Usage) object {
	input := u.Input + u.CacheRead + u.CacheWrite
	return object{
		"promptTokenCount": input, "cachedContentTokenCount": u.CacheRead,
		"thoughtsTokenCount": u.Output / 2, "candidatesTokenCount": u.Output - u.Output/2, "totalTokenCount": input + u.Output,
	}
}
