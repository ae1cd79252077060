// Package leader offers the life of a run as one API, for the command line and the MCP server alike.
//
// A [Project] has a method for each verb, in a file of the same name: Start, Resume, Answer, Cancel, Apply, Watch and
// so on. The verbs that take a run further return an [Execution], which the caller runs in this process or detaches.
// Every other verb has released its locks and git processes by the time it returns. Nothing here prints.
package leader

import (
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// Project is a checkout and its runs. It holds nothing open.
type Project struct {
	checkout workspace.Project
	options  Options
}

// Options connect a Project to its caller.
type Options struct {
	// Dial connects to the cluster of a run that has one.
	Dial Dialer
	// Warn receives the failures that change no outcome, when the journal cannot carry them as notes.
	Warn func(error)
}

// FindProject returns the project that contains dir, once it has dealt with any apply that was killed there.
func FindProject(dir string, options Options) (*Project, error) {
	checkout, err := workspace.Find(dir)
	if err != nil {
		return nil, err
	}
	checkout.RecoverApply(options.Warn)
	return &Project{checkout: checkout, options: options}, nil
}

// FindRun returns the folder of the run that has this id, or this unique part of it. "" and "last" mean the latest run.
func (p *Project) FindRun(name string) (logs.Dir, error) {
	return logs.Find(p.checkout.RecordsPath(), name)
}

// HasRunClearlyNamed reports whether name is "last", or the start or the end of the id of any run.
func (p *Project) HasRunClearlyNamed(name string) bool {
	dirs, _ := logs.Runs(p.checkout.RecordsPath()) // finding the run reports the error
	return name == logs.LastRun || slices.ContainsFunc(dirs, func(dir logs.Dir) bool {
		return strings.Contains(string(dir.Run()), name) && dir.IsClearlyNamed(name)
	})
}

// ReadRun returns the current state of the run that FindRun finds.
func (p *Project) ReadRun(name string) (*logs.Run, error) {
	dir, err := p.FindRun(name)
	if err != nil {
		return nil, err
	}
	return logs.Read(dir)
}

// Runs returns the project's runs, newest first. A damaged run hides no other: it is listed with the outcome
// "error", and the reason is among damaged.
func (p *Project) Runs() (runs []*logs.Run, damaged []error, err error) {
	dirs, err := logs.Runs(p.checkout.RecordsPath())
	if err != nil {
		return nil, nil, err
	}
	for _, dir := range dirs {
		run, err := logs.Read(dir)
		if err != nil {
			damaged = append(damaged, err)
			run.Spec.Run = dir.Run()
			run.End = &contracts.ExecutionEnd{Outcome: contracts.Errored}
		}
		runs = append(runs, run)
	}
	return runs, damaged, nil
}

// openRepo opens a checkout for git work. The caller closes it.
func openRepo(checkout workspace.Project) (*workspace.Repo, error) {
	repo, err := checkout.Open()
	if err != nil {
		return nil, contracts.AsMachineError(err)
	}
	return repo, nil
}
