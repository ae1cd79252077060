//go:build agents

package e2e_test

import (
	"strings"
	"testing"

	"convene/contracts"
	"convene/internal/model"
)

func TestSingleWithProseThatReadsLikeAFault(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		const prose = "Not logged in. Claude AI usage limit reached. API Error: 529 Overloaded. Prompt is too long."
		r := newRig(t, c, "", always(model.Say(prose).And(greet), model.Run("echo "+prose), model.Say(prose).And(handOff(prose))))

		got := r.single("done", "--check=test -f hello.txt")
		got.wantChanged("hello.txt")
		got.wantAttempts("worker", 1)
		got.wantSpent(c, 3, model.DefaultUsage)
	})
}

func TestChain(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		pass := func(note string) model.Reply {
			return answer(contracts.HandOff{Status: contracts.WorkDone, Summary: "Hand on", ToNext: note})
		}
		r := newRig(t, c, "", model.Play(
			model.When(task, pass("<requirements>")),
			model.When("<requirements>", pass("<design>")),
			model.When("<design>", greet, pass("<code>")),
			model.When("<code>", model.Write("test.sh", "grep hello hello.txt\n"), done),
		))
		r.convene("done", "run", "--flow=chain", task).wantChanged("hello.txt", "test.sh")
	})
}

func TestParallelDecision(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		proposers := model.Play(
			model.When("A newcomer's understanding comes first", greet, done),
			model.When(toAnyone, model.Write("other.txt", "no greeting\n"), done),
		)
		// The labels are shuffled, so the judge tries each until the schema allows one.
		judge := always(
			model.Answer(`{"winner": "A", "reason": "It greets"}`),
			model.Answer(`{"winner": "B", "reason": "It greets"}`),
			model.Answer(`{"winner": "C", "reason": "It greets"}`),
		)
		r := newRig(t, c, "", func(req model.Request) model.Reply {
			if strings.Contains(req.Prompts[0], toJudge) {
				req.Turn += len(req.Prompts) - 1 // a CLI that does not check answers is asked again
				return judge(req)
			}
			return proposers(req)
		})
		got := r.convene("done", "run", "--flow=parallel-decision", "--check=test ! -f other.txt", task)
		got.wantChanged("hello.txt")
		wantInOrder(t, got.Summary, "It greets")
	})
}

func TestBuilderReviewer(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(
			model.When("## Fix these findings", model.Run("echo hello > hello.txt"), done),
			model.When("+hello", approve),
			model.When("- logic:", model.Answer(`{"findings": [{"severity": "P1", "item": "logic", "problem": "It is misspelt"}]}`)),
			model.When(toReview, approve),
			model.When(task, model.Write("hello.txt", "helo\n"), done),
		))
		got := r.convene("done", "run", "--flow=builder-reviewer", task)
		wantInOrder(t, r.asked("## Fix these findings")[0].Prompt, "It is misspelt")
		if text := r.Git("show", got.Branch+":hello.txt"); text != "hello" {
			t.Errorf("the branch holds %q", text)
		}
	})
}

func TestReviewAgainstABranch(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(
			model.When("- secrets:", model.Answer(`{"findings": [{"severity": "P0", "item": "secrets", "problem": "It names a customer", "file": "hello.txt", "line": 1}]}`)),
			model.When(toReview, approve),
		))
		r.Git("switch", "--create", "feature")
		r.commit(map[string]string{"hello.txt": "hello, Ada\n"})

		got := r.convene("failed review_blocked", "run", "--flow=review", "--against=main")
		wantInOrder(t, r.last().Prompt, "+hello, Ada")
		if len(got.Findings) != 1 || got.Findings[0].File != "hello.txt" {
			t.Errorf("the findings are %v", got.Findings)
		}
	})
}

func TestTeam(t *testing.T) {
	eachCLI(t, func(t *testing.T, c cli) {
		r := newRig(t, c, "", model.Play(
			model.When(toPlan, plan(card("greeting"))),
			model.When(toReview, approve),
			model.When(toAccept, accept),
			model.When(toWorkOn("greeting"), greet, done),
			model.When("Bring the project's documentation up to date", model.Run("echo It greets. >> README.md"), done),
			model.When(toAnyone, unchanged),
		))
		r.convene("done", "run", "--flow=team", task).wantChanged("README.md", "hello.txt")
	})
}
