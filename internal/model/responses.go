package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API, as Codex uses it.
type responses struct{}

func init() { formats["POST /v1/responses"] = responses{} }

var (
	// codexAddition is what Codex itself says in the user's name.
	codexAddition = regexp.MustCompile(`^(# AGENTS\.md instructions|<environment_context>|<turn_aborted>)`)
	// codexScriptTool is a tool that the model reaches from a script, and that only the script tool's description names.
	codexScriptTool = regexp.MustCompile("(?m)^### `(\\w+)`")
)

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Reasoning           struct{ Effort string }
	Tools               []responsesTool
	Text                struct {
		Format struct{ Schema *strictSchema }
	}
	Input []struct {
		Type, Role      string
		Content, Output responsesContent
		Tools           []responsesTool
	}
}

type responsesTool struct {
	Type, Name, Description string
	Tools                   []responsesTool
}

func responsesToolNames(tools []responsesTool) (names []string) {
	for _, tool := range tools {
		names = append(append(names, cmp.Or(tool.Name, tool.Type)), responsesToolNames(tool.Tools)...)
		for _, match := range codexScriptTool.FindAllStringSubmatch(tool.Description, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// responsesContent is a list of texts, for which a bare string is shorthand.
type responsesContent []string

func (c *responsesContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"text":%s}]`, data)
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c = append(*c, part.Text)
	}
	return err
}

func (responses) decode(_ string, body []byte) (Request, error) {
	var wire responsesRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, fmt.Errorf("decode request: %w", err)
	}
	req := Request{System: wire.Instructions, Model: wire.Model, Effort: wire.Reasoning.Effort, Stream: wire.Stream, Tools: responsesToolNames(wire.Tools)}
	replying := false // a reply is as many items as follow each other
	for _, item := range wire.Input {
		replied := item.Role == "assistant" || item.Type == "reasoning" || strings.HasSuffix(item.Type, "_call")
		switch {
		case replied && !replying:
			req.addTurn()
		case strings.HasSuffix(item.Type, "_call_output"):
			req.addResult(ToolResult{Text: strings.Join(item.Output, "\n")}) // this API has no mark for a failure
		case item.Role == "developer":
			req.System += strings.Join(item.Content, "\n")
			req.Tools = append(req.Tools, responsesToolNames(item.Tools)...)
		case item.Role == "user":
			for _, text := range slices.DeleteFunc(item.Content, codexAddition.MatchString) {
				req.addPrompt(text)
			}
		}
		replying = replied
	}
	return req, wire.Text.Format.Schema.check("schema")
}

func (responses) encodeError(e Error) []byte {
	fields := object{"type": e.Type, "code": e.Type, "message": e.Message}
	if reset := e.Header.Get("X-Codex-Primary-Reset-At"); reset != "" {
		fields["resets_at"] = json.Number(reset)
	}
	return marshal(object{"error": fields})
}

func (responses) encode(req Request, reply Reply) (response, error) {
	items, err := responsesItems(req, reply)
	if err != nil {
		return response{}, err
	}
	var events [][]byte
	emit := func(name string, fields object) {
		events = append(events, fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, marshal(with(fields, object{"type": name}))))
	}
	id, input := newID("resp_"), reply.Usage.Input+reply.Usage.CacheRead+reply.Usage.CacheWrite
	emit("response.created", object{"response": object{"id": id}})
	for _, item := range items {
		emit("response.output_item.done", object{"item": item})
	}
	emit("response.completed", object{"response": object{"id": id, "usage": object{
		"input_tokens": input, "input_tokens_details": object{"cached_tokens": reply.Usage.CacheRead},
		"output_tokens": reply.Usage.Output, "total_tokens": input + reply.Usage.Output,
	}}})

	cut := min(2, len(events)-1) // after the first item, if there is one
	return response{"text/event-stream", slices.Concat(events[:cut]...), slices.Concat(events[cut:]...)}, nil
}

func responsesItems(req Request, reply Reply) (items []object, err error) {
	if reply.Thinking != "" {
		items = append(items, object{"type": "reasoning", "id": newID("rs_"), "summary": []object{{"type": "summary_text", "text": reply.Thinking}}})
	}
	if reply.Text != "" {
		items = append(items, responsesMessage(reply.Text))
	}
	for _, call := range reply.Calls {
		var item object
		switch call := call.(type) {
		case answerCall:
			item, err = responsesAnswer(req, call.json)
		case writeCall:
			lines := strings.ReplaceAll(strings.TrimSuffix(call.content, "\n"), "\n", "\n+")
			patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", call.path, lines)
			item = object{"type": "custom_tool_call", "call_id": newID("call_"), "name": "apply_patch", "input": patch}
		case runCall:
			// The longest wait that Codex allows, before it has the model poll.
			item, err = responsesCall("exec_command", object{"cmd": call.command, "yield_time_ms": 30000})
		case toolCall:
			item, err = responsesCall(call.name, call.input)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func responsesMessage(text string) object {
	return object{"type": "message", "id": newID("msg_"), "role": "assistant", "content": []object{{"type": "output_text", "text": text}}}
}

// responsesAnswer holds the answer to the request's schema, as the real API holds its model.
func responsesAnswer(req Request, text string) (object, error) {
	var wire responsesRequest
	var answer any
	if err := cmp.Or(json.Unmarshal(req.Body, &wire), json.Unmarshal([]byte(text), &answer)); err != nil {
		return nil, fmt.Errorf("answer: %w", err)
	}
	fitted, err := json.Marshal(wire.Text.Format.Schema.fit(answer))
	return responsesMessage(string(fitted)), err
}

// responsesCall takes a tool in a namespace as "namespace.tool".
func responsesCall(name string, input any) (object, error) {
	arguments, err := json.Marshal(input)
	item := object{"type": "function_call", "call_id": newID("call_"), "name": name, "arguments": string(arguments)}
	if namespace, tool, found := strings.Cut(name, "."); found {
		item["namespace"], item["name"] = namespace, tool
	}
	return item, err
}
