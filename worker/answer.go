package worker

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"convene/contracts"
	"convene/contracts/answers"
	"convene/contracts/textutil"
)

// Every answer is masked before it leaves this package. The journal stores it as it is.

// answerMasker returns what masks the answers of this run.
func (c Config) answerMasker() answers.Masker {
	masker := answers.Masker{MaskText: c.Masker.Mask}
	for _, agent := range c.Spec.Agents {
		masker.AgentNames = append(masker.AgentNames, agent.Name)
	}
	return masker
}

// readAnswer returns the JSON answer in a final message, or an attempt error if there is no valid one.
func (a *attempt) readAnswer(message string) LaunchResult {
	return a.answered(answers.Parse(a.call, message, a.answerMasker()))
}

// readAnswerOrProse is readAnswer for plain programs and people, who need not write JSON.
// Where a simple hand-off is asked for, a message without JSON is the summary of work that is done.
func (a *attempt) readAnswerOrProse(message string) LaunchResult {
	answer, err := answers.Parse(a.call, message, a.answerMasker())
	if !a.call.TakesProse() || !errors.Is(err, answers.ErrMissing) {
		return a.answered(answer, err)
	}
	maxSize := contracts.MaxInline / 2
	if a.call.Access == contracts.Read {
		maxSize = contracts.MaxAnswer // its words are all of its work
	}
	summary := textutil.Tail(strings.TrimSpace(a.Masker.Mask(message)), maxSize)
	return a.answered(contracts.JSON(contracts.HandOff{Status: contracts.WorkDone, Summary: summary}), nil)
}

// readHumanAnswer takes a person's word that the job is done. If they changed no file, the status becomes
// "unchanged", since "done" with no change is an attempt error.
func (a *attempt) readHumanAnswer(message string) LaunchResult {
	result := a.readAnswerOrProse(message)
	if result.Reply.Error != nil || !a.call.Role.AnswersWithHandOff() {
		return result
	}
	handOff := contracts.Decode[contracts.HandOff](result.Reply)
	if handOff.Status != contracts.WorkDone {
		return result
	}
	if _, edited := a.Repo.Resolve(string(a.ref)); !edited {
		handOff.Status = contracts.WorkUnchanged
		result.Reply.Answer = contracts.JSON(handOff)
	}
	return result
}

func (a *attempt) answered(answer json.RawMessage, parseErr error) LaunchResult {
	if parseErr != nil {
		return a.failed(contracts.InvalidAnswer, parseErr.Error())
	}
	reply := contracts.Reply{Agent: a.call.Agent, Answer: answer}
	if a.call.Role == contracts.RoleReview {
		reply.Answer = contracts.JSON(a.withProjectPaths(contracts.Decode[contracts.Review](reply)))
	}
	return LaunchResult{Reply: reply}
}

// withProjectPaths makes a review's paths start from the project's root. The reviewer's workspace means nothing to
// the user, and the builder may be in another.
func (a *attempt) withProjectPaths(review contracts.Review) contracts.Review {
	dropWorkspace := strings.NewReplacer(a.ws.Dir+"/", "")
	for i := range review.Findings {
		finding := &review.Findings[i]
		finding.Problem = dropWorkspace.Replace(finding.Problem)
		finding.Fix = dropWorkspace.Replace(finding.Fix)
		finding.File = a.projectPath(dropWorkspace.Replace(finding.File))
	}
	return review
}

// projectPath returns the project's file that a reviewer means: the path as it is, or from the folder where the agent
// started, or without the prefix that a diff gives it. A path to no such file is kept.
func (a *attempt) projectPath(file string) string {
	if file == "" || path.IsAbs(file) {
		return file
	}
	for _, meant := range []string{path.Clean(file), path.Join(a.Spec.Folder, file), strings.TrimPrefix(file, "b/")} {
		if _, err := os.Lstat(filepath.Join(a.ws.Dir, meant)); err == nil && filepath.IsLocal(meant) {
			return meant
		}
	}
	return file
}
