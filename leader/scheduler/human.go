package scheduler

import (
	"fmt"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/worker"
)

// askHuman gives a person a workspace, and takes their answer as an agent's final message. It takes two launches: one
// prepares the workspace, and one saves its files.
func (b branch) askHuman(f effect, request worker.LaunchRequest) contracts.Reply {
	key := f.key + contracts.Key(askEffect)
	if _, asked := b.run.Question(key); !asked || !request.Relaunch {
		prepared := b.launch(f, request, never)
		suspension := contracts.Suspension{Blocker: prepared.Blocker}
		b.recordOrPark(contracts.Event{Step: f.step, Key: f.key, Suspension: &suspension})
		if prepared.Blocker != nil {
			b.parkUnless(f.step, *prepared.Blocker, func() bool { return b.run.IsCancelled(f.step) })
			return unlaunchedReply(request.Call, cancelledError())
		}
		text := b.humanInstructions(request.Call, prepared.HumanDir)
		b.recordQuestion(key, contracts.Question{Step: f.step, Kind: contracts.AskText, Text: text})
	}
	question, _ := b.run.Question(key)
	answer, cancelled := b.waitForAnswer(key, *question.Question)

	request.Relaunch = true
	request.HumanAnswer = &answer
	reply := b.launch(f, request, never).Reply
	if cancelled {
		reply.Error = cancelledError()
	}
	return reply
}

func (x *execution) humanInstructions(call contracts.Call, dir string) string {
	form := "the JSON object that the brief asks for"
	if call.TakesProse() {
		form = "a summary of what you did"
	}
	brief := x.run.Relative(x.run.Dir.AgentLog(call.Step))
	text := fmt.Sprintf("This job is yours. Its brief is in %s\nDo it in %s\nThen answer with %s.", brief, dir, form)
	if last := call.Brief.Retry.LastError; last != nil {
		return fmt.Sprintf("The last attempt failed (%s): %s\n%s", last.Kind, textutil.FirstLine(last.Detail), text)
	}
	return text
}
