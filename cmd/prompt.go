package cmd

import (
	"os"

	"convene/cmd/view"
	"convene/contracts"
	"convene/leader"
	"convene/logs"
)

// prompter asks a run's questions on the terminal, one at a time.
type prompter struct {
	terminal  *os.File
	screen    *view.Screen
	hints     view.Hints
	execution *leader.Execution
	// current is the question on the screen, or nil.
	current *prompt
	// handled keeps a question from being asked again while its answer is on the way to the journal.
	handled map[contracts.Key]bool
}

// prompt is a question, and the reading of its answer.
type prompt struct {
	question    contracts.Event
	line        <-chan string
	stopReading func()
}

func newPrompter(terminal *os.File, screen *view.Screen, hints view.Hints, execution *leader.Execution) *prompter {
	return &prompter{
		terminal:  terminal,
		screen:    screen,
		hints:     hints,
		execution: execution,
		handled:   map[contracts.Key]bool{},
	}
}

// hasQuestion reports whether a question is on the screen, or waits to be.
func (p *prompter) hasQuestion(run *logs.Run) bool {
	return p.current != nil || p.nextQuestion(run) != nil
}

// ask shows the next question if none is on the screen, and waits for its answer or a change to the run.
func (p *prompter) ask(run *logs.Run, changes <-chan struct{}) {
	if p.current == nil {
		p.current = &prompt{question: *p.nextQuestion(run)}
		p.screen.Prompt(run, p.hints, p.current.question)
		p.current.line, p.current.stopReading = view.ReadLine(p.terminal)
	}
	question := p.current.question
	if !run.IsOpen(question.Key) { // it was answered from elsewhere
		p.withdraw()
		return
	}
	select {
	case <-changes:
	case line, typed := <-p.current.line:
		p.withdraw()
		if typed {
			p.submit(question, line)
		} else { // nobody is there after all
			p.handled[question.Key] = true
			_ = p.execution.Cancel() // Ctrl-C still works if this does not
		}
	}
}

// withdraw stops waiting for an answer, and leaves the terminal's input to others.
func (p *prompter) withdraw() {
	if p.current != nil {
		p.current.stopReading()
		p.current = nil
	}
}

func (p *prompter) nextQuestion(run *logs.Run) *contracts.Event {
	for _, question := range run.QuestionsOfExecution() {
		// An opened step is answered by leaving it, in another terminal.
		if !p.handled[question.Key] && question.Question.Kind != contracts.AskOpened {
			return &question
		}
	}
	return nil
}

// submit answers a question. After an error, the question is asked again.
func (p *prompter) submit(question contracts.Event, line string) {
	if err := p.execution.Answer(question, line); err != nil {
		p.screen.Error(err)
		return
	}
	p.handled[question.Key] = true
}
