package logs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
)

// Result is a run for programs: result.json, and what --json prints.
type Result struct {
	Version int               `json:"version"`
	Run     contracts.RunID   `json:"run"`
	Flow    string            `json:"flow"`
	Outcome contracts.Outcome `json:"outcome"`
	Reason  contracts.Reason  `json:"reason"`
	Task    string            `json:"task"`
	Summary string            `json:"summary"`
	Remarks
	Questions []Question       `json:"questions"`
	Dir       string           `json:"dir"`
	Base      contracts.Commit `json:"base"`
	Commit    contracts.Commit `json:"commit"`
	Branch    string           `json:"branch"`
	Verified  bool             `json:"verified"`
	// Unfinished says that Commit is only the work so far of a run that has stopped.
	Unfinished  bool                 `json:"unfinished"`
	SingleAgent bool                 `json:"single_agent"`
	Checks      []contracts.CheckRun `json:"checks"`
	Findings    []contracts.Finding  `json:"findings"`
	Usage       contracts.Usage      `json:"usage"`
	Items       []ItemResult         `json:"items"`
	Steps       []StepResult         `json:"steps"`
	Deliveries  []contracts.Delivery `json:"deliveries"`
	Redo        *contracts.Redo      `json:"redo,omitempty"`
}

// Question is one that waits for a person.
type Question struct {
	Step contracts.StepID       `json:"step"`
	Kind contracts.QuestionKind `json:"kind"`
	Text string                 `json:"text"`
}

// StepResult is one call.
type StepResult struct {
	ID         contracts.StepID     `json:"id"`
	Agent      contracts.AgentName  `json:"agent"`
	Role       contracts.Role       `json:"role"`
	Status     contracts.StepStatus `json:"status"`
	Attempts   int                  `json:"attempts"`
	DurationMS int64                `json:"duration_ms"`
	Usage      contracts.Usage      `json:"usage"`
	Log        string               `json:"log"`
	ReusedFrom contracts.RunID      `json:"reused_from,omitempty"`
}

// Result sums the run up.
func (r *Run) Result() Result {
	result := Result{
		Version:     1,
		Run:         r.Spec.Run,
		Flow:        r.Spec.FlowName,
		Outcome:     r.Outcome(),
		Task:        r.Spec.Task,
		Remarks:     r.Remarks(),
		Questions:   []Question{},
		Dir:         r.Relative(string(r.Dir)),
		Base:        r.DiffBase(),
		Commit:      r.Spec.Base,
		Verified:    r.Verified(),
		SingleAgent: r.SingleAgent,
		Checks:      []contracts.CheckRun{},
		Findings:    []contracts.Finding{},
		Usage:       r.Usage,
		Items:       r.ItemResults(),
		Steps:       r.stepResults(),
		Deliveries:  append([]contracts.Delivery{}, r.Deliveries...),
		Redo:        r.Spec.Redos.Last(),
	}
	for _, e := range r.QuestionsForUser() {
		result.Questions = append(result.Questions, Question{e.Step, e.Question.Kind, e.Question.Text})
	}
	end := r.End
	if end == nil {
		return result
	}
	result.Reason = end.Reason
	summary := end.Summary
	if leftOut := ItemsWith(result.Items, contracts.ItemLeftOut); len(leftOut) > 0 {
		summary += "\nLeft out of the result: " + textutil.List(leftOut)
	}
	result.Summary = strings.TrimSpace(summary + "\n\n" + strings.Join(r.Notable, "\n"))
	result.Commit = cmp.Or(end.Commit, r.Spec.Base)
	result.Branch = end.ResultBranch()
	result.Unfinished = end.Unfinished() && end.Commit != ""
	for _, check := range r.Checks(end.CheckedCommit()) {
		// A reviewer may have failed a check after its result was recorded.
		if !slices.ContainsFunc(end.FailedChecks, check.IsSameCheck) {
			result.Checks = append(result.Checks, check)
		}
	}
	result.Checks = append(result.Checks, end.FailedChecks...)
	result.Findings = append(result.Findings, end.Findings...)
	return result
}

func (r *Run) stepResults() []StepResult {
	results := []StepResult{}
	for _, s := range r.Steps {
		launch := s.LastLaunch()
		if launch == nil {
			continue
		}
		results = append(results, StepResult{
			ID:         s.ID,
			Agent:      launch.Agent,
			Role:       launch.Role,
			Status:     r.StatusOf(s),
			Attempts:   s.Attempts(),
			DurationMS: s.Duration(r.Now()).Milliseconds(),
			Usage:      s.Usage(),
			Log:        r.Relative(r.Dir.AgentLog(s.ID)),
			ReusedFrom: s.From,
		})
	}
	return results
}

// RequireResult returns an error that says why the run has no result, if it has none.
func (r *Run) RequireResult() error {
	switch {
	case r.End != nil && r.End.Commit != "":
		return nil
	case r.Outcome() == contracts.Running:
		return fmt.Errorf("%s has no result yet: it is running. Wait for it with convene wait", r.Spec.Run)
	case r.Outcome() == contracts.Interrupted && r.Spec.Cluster == nil:
		return fmt.Errorf("%s has no result yet: it is interrupted. "+
			"convene resume goes on with it, and convene cancel makes its work so far the result", r.Spec.Run)
	}
	return fmt.Errorf("%s has no result yet: it is %s. convene status shows how to go on", r.Spec.Run, r.Outcome())
}

// Change returns the size of the run's result, which is zero while it has none.
func (r *Run) Change() contracts.Change {
	if r.End == nil {
		return contracts.Change{}
	}
	return r.End.Change
}

// HasChange reports whether the run has a result that changes any file.
func (r *Run) HasChange() bool { return r.Change().Files > 0 }

// LastPush returns the latest delivery to the forge, or nil.
func (r *Run) LastPush() *contracts.Delivery {
	for _, delivery := range slices.Backward(r.Deliveries) {
		if delivery.Kind != contracts.Landed {
			return &delivery
		}
	}
	return nil
}

// WriteResult writes result.json.
func (r *Run) WriteResult() error {
	return writeFile(r.Dir.File("result.json"), IndentJSON(r.Result()))
}

// IndentJSON returns value as JSON for a file or a terminal.
func IndentJSON[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // none of convene's types can fail
	return text.String()
}
