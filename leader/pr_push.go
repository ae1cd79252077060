package leader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader/forge"
	"convene/worker/workspace"
)

// push rebases the result onto the remote's branch as it is now, signs it and pushes it.
func (p *prDelivery) push() (contracts.Delivery, error) {
	if err := p.validateOverwrite(); err != nil {
		return contracts.Delivery{}, err
	}
	onto, err := p.fetchOnto()
	if err != nil {
		return contracts.Delivery{}, err
	}
	if err := p.moveOnto(onto); err != nil {
		return contracts.Delivery{}, err
	}
	if err := p.validateOutgoing(onto); err != nil {
		return contracts.Delivery{}, err
	}
	if err := p.sign(onto.commit); err != nil {
		return contracts.Delivery{}, err
	}

	commit := p.run().End.Commit
	reply, err := p.repo.Push(commit, p.branch(), p.onOrigin)
	if err != nil {
		return contracts.Delivery{}, undelivered("origin did not take %s: %w", p.branch(), err)
	}
	pushed := contracts.Delivery{
		Kind: contracts.Pushed, Commit: commit, Onto: p.onto.String(), Branch: p.branch(), URL: p.page(reply),
	}
	if last := p.run().LastPush(); last != nil && last.Kind == contracts.PullRequest {
		pushed.Kind, pushed.URL = last.Kind, last.URL // a pull request follows its branch
	}
	return pushed, p.recordIfNew(pushed)
}

// validateOverwrite refuses to push over anything but the run's own work.
func (p *prDelivery) validateOverwrite() error {
	branch := p.branch()
	switch {
	case p.onto == workspace.RemoteBranch{Remote: workspace.Origin, Name: branch}:
		return undelivered("%s is the run's own branch: name another with --onto", branch)
	case p.onOrigin == "" || p.isOwnCommit(p.onOrigin):
		return nil
	case p.repo.IsAncestor(p.onOrigin, p.run().Spec.DiffBase()):
		return undelivered("origin has a branch %s that is older than this run, so nothing was pushed. "+
			"If nobody needs it, delete it with `git push origin --delete %s`", branch, textutil.ShellQuote(branch))
	}
	source := workspace.Origin
	if p.repo.PushesElsewhere() {
		source = `"$(git remote get-url --push origin)"`
	}
	remedy := fmt.Sprintf("git fetch %s %s", source, textutil.ShellQuote(branch+":"+branch))
	if !p.repo.IsAncestor(cmp.Or(branchTip(p.repo, p.run()), p.onOrigin), p.onOrigin) {
		remedy = fmt.Sprintf("git switch %s && git pull --no-rebase %s %[1]s", textutil.ShellQuote(branch), source)
	}
	return undelivered("%s on origin has commits that the result lacks, so nothing was pushed. "+
		"To make them part of the result, run this, and then convene pr again:\n  %s", branch, remedy)
}

// isOwnCommit reports whether commit is or was part of the result: a result itself, or what the user has added to one.
func (p *prDelivery) isOwnCommit(commit contracts.Commit) bool {
	run := p.run()
	if p.repo.IsAncestor(commit, run.Spec.DiffBase()) {
		return false
	}
	results := []contracts.Commit{branchTip(p.repo, run)}
	for _, result := range run.PastResults {
		results = append(results, result.Commit, result.Checked)
	}
	return slices.ContainsFunc(results, func(result contracts.Commit) bool {
		return result != "" && (result == commit || p.repo.IsAncestor(commit, result))
	})
}

func (p *prDelivery) fetchOnto() (target, error) {
	commit, err := p.repo.FetchBranch(p.onto, workspace.RunRef(p.run().Spec.Run, "fetched"))
	if errors.Is(err, workspace.ErrNoRemoteBranch) {
		return target{}, undelivered("%s has no branch %s: push that first, or name another with --onto",
			p.onto.Remote, p.onto.Name)
	}
	if err != nil {
		return target{}, undelivered("nothing was pushed: %w", err)
	}
	return target{name: p.onto.Remote + "/" + p.onto.Name, commit: commit, pushed: true}, nil
}

// validateOutgoing refuses to push what a merge has brought into the result, such as a main that is not pushed.
func (p *prDelivery) validateOutgoing(onto target) error {
	own, merged, err := p.repo.Outgoing(p.run().End.Commit, onto.commit, p.onOrigin)
	switch {
	case err != nil:
		return contracts.AsMachineError(err)
	case len(own) == 0:
		return undelivered("%s %w", onto.name, errNothingToAdd)
	case len(merged) == 0:
		return nil
	}
	var names []string
	for _, commit := range merged {
		names = append(names, fmt.Sprintf("%s (%s)", commit.Commit.Short(), commit.Subject))
	}
	return undelivered("nothing was pushed, since a merge in the result would publish what %s lacks: %s. "+
		"Push that to %s first", onto.name, textutil.List(names), onto.name)
}

// page returns where a person can open the pull request. The forge offers that only when the branch has changed.
func (p *prDelivery) page(replyToPush string) string {
	page := forge.OfferedPage(replyToPush, p.branch())
	if last := p.run().LastPush(); page == "" && last != nil && last.Onto == p.onto.String() {
		page = last.URL
	}
	return cmp.Or(page, forge.ComparePage(p.repo.PushURLs(workspace.Origin)[0], p.branch(), p.onto.Name))
}

// recordIfNew journals a delivery, unless it is the last one again.
func (p *prDelivery) recordIfNew(delivered contracts.Delivery) error {
	if last := p.run().LastPush(); last != nil && *last == delivered {
		return nil
	}
	return contracts.AsMachineError(p.recorder.recordBetweenExecutions(contracts.Event{Delivery: &delivered}))
}
