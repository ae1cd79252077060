//go:build agents

package e2e_test

import (
	"convene/contracts"
	"convene/internal/model"
)

const task = "Write the greeting"

// Words by which a script knows each kind of brief.
const (
	toAnyone   = ""
	toPlan     = "## How to plan"
	toAccept   = "You compare the work"
	toReview   = "You review work"
	toJudge    = "You judge proposals"
	toTakeOver = "## What is left"
	toRetry    = "## The last attempt failed"
	toGoOn     = "## You were interrupted"
	toSumUp    = "<conversation>" // a CLI's own request, which quotes the brief
)

// toWorkOn knows the brief that holds a card.
func toWorkOn(id string) string { return "Task: " + id + "\n" }

var (
	greet     = model.Write("hello.txt", "hello\n")
	done      = handOff("Write the greeting down")
	unchanged = model.Answer(`{"status": "unchanged", "summary": "Nothing to do"}`)
	approve   = model.Answer(`{"findings": []}`)
	accept    = model.Answer(`{"on_track": true, "reason": "Covers the task"}`)
)

func answer[T any](value T) model.Reply { return model.Answer(string(contracts.JSON(value))) }

func handOff(summary string) model.Reply {
	return answer(contracts.HandOff{Status: contracts.WorkDone, Summary: summary})
}

func plan(cards ...contracts.Card) model.Reply {
	return answer(contracts.Plan{Summary: "Do it in parts", Tasks: append([]contracts.Card{}, cards...)})
}

func card(id string, after ...string) contracts.Card {
	return contracts.Card{ID: id, Goal: "Write " + id, After: after}
}

// always plays the replies to every brief.
func always(first model.Reply, rest ...model.Reply) model.Script {
	return model.Play(model.When(toAnyone, first, rest...))
}
