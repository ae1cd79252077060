package leader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"convene/contracts"
	"convene/logs"
	"convene/worker/workspace"
)

// Rebased tells what Rebase did.
type Rebased struct {
	Run *logs.Run
	// Onto is what the user calls the new base.
	Onto string
	// Moved is false if the result was there already.
	Moved bool
	// Needless says that the new base has all of the result's changes.
	Needless bool
}

// Rebase moves a run's own commits onto a commit, by default the branch that the run started from, and checks them
// there. It returns a [RebaseError] if that does not succeed.
func (p *Project) Rebase(dir logs.Dir, request DeliverRequest) (Rebased, error) {
	d, err := p.beginDelivery(dir, request)
	if err != nil {
		return Rebased{}, err
	}
	defer d.close()
	name := request.Onto
	if name == "" {
		name, err = d.startRef()
		if err != nil {
			return Rebased{}, err
		}
	}
	onto, found := d.repo.Resolve(name)
	name = workspace.ShortName(name)
	if !found {
		return Rebased{}, fmt.Errorf("there is no branch or commit %q here: name another with --onto", name)
	}
	before := d.run().LastSeq
	err = d.moveOnto(target{name: name, commit: onto})
	isNeedless := errors.Is(err, errNothingToAdd)
	if err != nil && !isNeedless {
		return Rebased{}, err
	}
	return Rebased{Run: d.run(), Onto: name, Moved: d.run().LastSeq > before, Needless: isNeedless}, nil
}

// startRef returns the branch that the run started from.
func (d *delivery) startRef() (string, error) {
	spec := d.run().Spec
	if spec.StartRef == "" {
		return "", fmt.Errorf("%s has no record of a branch that it started from: name one with --onto", spec.Run)
	}
	return spec.StartRef, nil
}

// RebaseError means that a rebase stopped short, as Run.RebaseEnd says. The run keeps its result.
type RebaseError struct{ Run *logs.Run }

func (e *RebaseError) Error() string {
	end := e.Run.RebaseEnd
	text := fmt.Sprintf("the rebase onto %s did not finish (%s)", e.Run.Rebase.Name, end.Outcome)
	return strings.TrimSuffix(text+": "+end.Summary, ": ")
}

// target is where a result is to go.
type target struct {
	name   string
	commit contracts.Commit
	// pushed says that it is a remote's branch, so that the user's unpushed commits must stay behind too.
	pushed bool
}

// errNothingToAdd means that a target has all of a result's changes already, though not its commit.
var errNothingToAdd = errors.New("has all of this change already")

// moveOnto rebases the result if it is not on the target, has commits of the user's, or is to lose some steps.
func (d *delivery) moveOnto(t target) error {
	rebase, err := d.planRebase(t)
	if err != nil {
		return err
	}
	end := d.run().End
	isOnTarget := rebase.Change.From == t.commit
	isUnchanged := rebase.Change.To == end.Unsquashed() && !d.hasUserMovedBranch()
	// An unfinished queue has compared each merge with the one before, and never the whole with its base.
	lacksFinalCheck := end.AtQueueTip && end.Onto == ""
	if isOnTarget && isUnchanged && !lacksFinalCheck {
		return nil
	}
	adds, err := d.adds(rebase.Change, t.commit)
	if err != nil {
		return contracts.AsMachineError(err)
	}
	if len(adds.changed) == 0 && len(adds.conflicts) == 0 {
		return undelivered("%s %w", t.name, errNothingToAdd)
	}
	return d.executeRebase(rebase)
}

// planRebase works out what is to be moved onto the target. It changes nothing.
func (d *delivery) planRebase(t target) (contracts.Rebase, error) {
	run := d.run()
	rebase := contracts.Rebase{
		Onto:     t.commit,
		Name:     t.name,
		History:  run.End.History,
		BranchAt: branchTip(d.repo, run),
		Checks:   flowChecks(run),
	}
	work, err := d.wholeWork(rebase.BranchAt, t)
	if err != nil {
		return rebase, err
	}
	rebase.OldBase, rebase.Change, err = d.workLeft(work, t.commit)
	if err != nil {
		return rebase, contracts.AsMachineError(err)
	}
	if err := d.leaveOutSteps(&rebase); err != nil {
		return rebase, err
	}
	if err := d.withholdBase(&rebase, work.From, t); err != nil {
		return rebase, contracts.AsMachineError(err)
	}
	rebase.Step = rebaseStep(run, rebase)
	return rebase, nil
}

// flowChecks returns the commands of the flow's `check:` steps that ran on the result.
func flowChecks(run *logs.Run) []string {
	var lines []string
	for _, event := range run.CheckResults {
		result := event.CheckResult
		if result.Kind != contracts.FlowCheck || result.Commit != run.End.CheckedCommit() {
			continue
		}
		for _, check := range result.Runs {
			if !slices.Contains(lines, check.Command) {
				lines = append(lines, check.Command)
			}
		}
	}
	return lines
}

// rebaseStep returns the step of an unfinished rebase of the same work onto the same commit, so that the journal
// answers what it has done already. Any other rebase gets a new step, whose name no step of a flow can have.
func rebaseStep(run *logs.Run, rebase contracts.Rebase) contracts.StepID {
	last := run.Rebase
	canGoOn := last != nil && (run.RebaseEnd == nil || run.RebaseEnd.Resumable())
	if canGoOn && last.Onto == rebase.Onto && last.Change == rebase.Change {
		return last.Step
	}
	for n := 1; ; n++ {
		if step := contracts.StepID(fmt.Sprint(contracts.RebaseStepPrefix, n)); run.Step(step) == nil {
			return step
		}
	}
}

// executeRebase does a rebase as one more execution of the run.
func (d *delivery) executeRebase(stored contracts.Rebase) error {
	rebase, err := logs.RestoreCommands(stored)
	if err != nil {
		return err
	}
	run := d.run()
	e := &Execution{project: d.project, recorder: d.recorder, resumed: true}
	if err := e.reloadSettings(run.Spec.Rebased(rebase.Onto), d.request.Flags); err != nil {
		return err
	}
	e.settings.execution.Rebase = &rebase
	d.recorder = nil // the execution closes it
	if err := e.beginRebase(); err != nil {
		e.Close()
		return err
	}
	d.request.Run(e)
	if run.RebaseEnd != nil {
		return &RebaseError{Run: run}
	}
	d.recorder, err = d.project.openRecorder(run.Dir)
	return err
}

// beginRebase journals the start. It asks for no agent to be installed, since most rebases call none.
func (e *Execution) beginRebase() error {
	if err := e.settings.validateFence(); err != nil {
		return err
	}
	repo := e.settings.worker.Repo
	rebase := e.settings.execution.Rebase
	if err := repo.FetchMissing(rebase.Onto); err != nil {
		return fmt.Errorf("fetch the files that this partial clone lacks: %w", err)
	}
	refs := map[workspace.Ref]contracts.Commit{
		workspace.RunRef(e.State().Spec.Run, string(rebase.Step)+"-work"): rebase.Change.To,
		workspace.RunRef(e.State().Spec.Run, string(rebase.Step)+"-onto"): rebase.Onto,
	}
	if err := repo.SetRefs(refs); err != nil {
		return contracts.AsMachineError(err)
	}
	return contracts.AsMachineError(e.recordResume(nil))
}

// addition is what a change would do to a commit.
type addition struct{ changed, conflicts []string }

func (d *delivery) adds(change contracts.Diff, onto contracts.Commit) (addition, error) {
	picked, conflicts, err := d.repo.Pick(onto, change, d.run().Spec.Checklists()...)
	if err != nil {
		return addition{}, err
	}
	deltas, err := d.repo.Compare(onto, picked)
	return addition{changed: deltas.Paths(), conflicts: conflicts}, err
}
