package cmd

import (
	"bufio"
	"context"

	"convene/contracts"
	"convene/logs"
)

// showProgress prints the events after the first few, until ctx ends. If a person is there, it puts questions to them.
func (a *app) showProgress(ctx context.Context, dir logs.Dir, seen int, attended bool) {
	reader := logs.NewReader(dir)
	catchUp := func() {
		// The run's owner reports a journal that is broken.
		_ = reader.CatchUp(func(e contracts.Event) {
			if e.Seq > seen {
				a.err.Event(reader.Run, e)
			}
		})
	}
	defer catchUp()
	prompt := prompter{app: a, dir: dir, answered: map[contracts.Key]bool{}}
	for hints := logs.Watch(ctx, string(dir)).Hints; ctx.Err() == nil; {
		select {
		case <-hints:
			catchUp()
		case line, open := <-prompt.lines:
			if open {
				prompt.take(line)
			} else {
				prompt.lines, prompt.asking, prompt.gone = nil, nil, true
			}
		}
		if attended {
			prompt.ask(reader.Run)
		}
	}
}

// prompter asks a run's questions on the terminal, one at a time.
type prompter struct {
	*app
	dir      logs.Dir
	lines    chan string
	asking   *contracts.Event
	answered map[contracts.Key]bool
	gone     bool // the terminal's input has ended
}

func (p *prompter) ask(run *logs.Run) {
	if p.asking != nil && run.IsOpen(p.asking.Key) {
		return
	}
	p.asking = nil
	for _, open := range run.Waiting() {
		if p.answered[open.Key] {
			continue
		}
		if p.asking = &open; p.gone {
			_ = p.dir.Post(contracts.Event{Cancel: &struct{}{}}) // Ctrl-C still works if this does not
			return
		}
		p.err.Prompt(open)
		p.listen()
		return
	}
}

// listen starts only at the first question, so that a run in the background is not stopped for reading the terminal.
func (p *prompter) listen() {
	if p.lines != nil {
		return
	}
	lines := make(chan string)
	p.lines = lines
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(p.in); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
}

func (p *prompter) take(line string) {
	if p.asking == nil {
		return
	}
	answer, err := answerTo(*p.asking, line)
	if err == nil {
		err = p.dir.Post(answer)
	}
	if err != nil {
		p.err.Error(err)
	}
	p.answered[p.asking.Key], p.asking = err == nil, nil
}
