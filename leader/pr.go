package leader

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/leader/forge"
	"convene/logs"
	"convene/logs/report"
	"convene/worker/workspace"
)

// PullRequestResult tells what PullRequest did.
type PullRequestResult struct {
	Run      *logs.Run
	Action   PullRequestAction
	Delivery contracts.Delivery
	// BodyFile holds the body, for a person to paste where no CLI has sent it.
	BodyFile string
}

// PullRequestAction is what has become of a run's pull request.
type PullRequestAction int

// The actions on a pull request.
const (
	// OnlyPushed means that no CLI is logged in to the forge.
	OnlyPushed PullRequestAction = iota
	Opened
	Updated
	// MergedBefore means that there was nothing left to do.
	MergedBefore
)

// ForgeError means that a result has been pushed, and that the forge's CLI then failed.
type ForgeError struct {
	PullRequestResult
	Err error
}

func (e *ForgeError) Error() string { return e.Err.Error() }
func (e *ForgeError) Unwrap() error { return e.Err }

// PullRequest rebases a run's result onto a remote's branch, pushes it to origin, and opens or updates the run's one
// pull request. If nothing could be pushed, the error is an [UndeliveredError] or a [RebaseError].
func (p *Project) PullRequest(dir logs.Dir, request DeliverRequest, draft bool) (PullRequestResult, error) {
	d, err := p.beginDelivery(dir, request)
	if err != nil {
		return PullRequestResult{}, err
	}
	defer d.close()
	if !d.repo.HasRemote(workspace.Origin) {
		return PullRequestResult{}, undelivered(
			"there is no remote named origin: add it with `git remote add origin URL`")
	}
	pr := &prDelivery{delivery: d, draft: draft}
	if err := pr.survey(); err != nil {
		return PullRequestResult{}, err
	}
	if pr.existing != nil && pr.existing.State != forge.Open {
		return pr.concludeEnded()
	}
	pushed, err := pr.push()
	if err != nil {
		return PullRequestResult{}, err
	}
	return pr.openOrUpdate(pushed)
}

// prDelivery is a delivery to the forge.
//
// What a killed `pr` has done is found out, and not remembered. Each commit is in the journal as a result before it
// is pushed, and the forge says which pull request a branch has.
type prDelivery struct {
	*delivery
	draft bool

	onto workspace.RemoteBranch
	// onOrigin is the commit that origin has under the run's branch name, if any.
	onOrigin contracts.Commit
	// forge is nil if no CLI is logged in, and existing if the run has no pull request.
	forge    forge.Forge
	existing *forge.Request
}

func (p *prDelivery) branch() string { return p.run().End.Branch }

// survey finds out where the result is to go, and what is there already. It changes nothing.
func (p *prDelivery) survey() error {
	if err := p.chooseOnto(); err != nil {
		return err
	}
	var err error
	p.onOrigin, err = p.repo.FetchPushed(p.branch())
	if err != nil {
		return undelivered("nothing was pushed: %w", err)
	}
	// A remote that fetches from a mirror is known to its forge by where it pushes.
	into := slices.Concat(p.repo.FetchURLs(p.onto.Remote), p.repo.PushURLs(p.onto.Remote))
	p.forge = forge.Find(p.repo.PushURLs(workspace.Origin), into)
	wasPushed := p.onOrigin != "" || p.run().LastPush() != nil
	if p.forge == nil || !wasPushed {
		return nil
	}
	p.existing, err = p.findRequest()
	if err != nil {
		return undelivered("nothing was pushed, since the forge does not say whether %s has a pull request: %w",
			p.branch(), err)
	}
	if p.existing != nil && p.request.Onto == "" {
		p.onto.Name = p.existing.Onto // a person may have changed it
	}
	return nil
}

// chooseOnto goes by --onto, or else by the last push, or else by the branch that the run started from.
func (p *prDelivery) chooseOnto() error {
	name := p.request.Onto
	if last := p.run().LastPush(); name == "" && last != nil {
		name = last.Onto
	}
	var err error
	if name != "" {
		p.onto, err = p.repo.ParseRemoteBranch(name)
		return err
	}
	p.onto, err = p.repo.BranchOnOrigin(p.run().Spec.StartRef)
	if err != nil {
		return undelivered("nothing was pushed: %w", err)
	}
	return nil
}

// findRequest returns the open pull request from the run's branch, or else the run's own that has ended, or nil.
func (p *prDelivery) findRequest() (*forge.Request, error) {
	const clockError = 24 * time.Hour
	requests, err := p.forge.Requests(p.branch(), p.run().Began.Add(-clockError))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(requests, func(request forge.Request) bool { return request.State == forge.Open })
	if i < 0 {
		i = slices.IndexFunc(requests, p.isOwnRequest)
	}
	if i < 0 {
		return nil, nil
	}
	return &requests[i], nil
}

// isOwnRequest tells the run's pull request from an old one whose branch had the same name.
func (p *prDelivery) isOwnRequest(request forge.Request) bool {
	hasURL := func(delivered contracts.Delivery) bool { return delivered.URL == request.URL }
	return slices.ContainsFunc(p.run().Deliveries, hasURL) || p.isOwnCommit(request.Head)
}

// concludeEnded deals with a pull request that people have closed or merged. It pushes nothing, since GitHub cannot
// reopen one whose branch has been rewritten.
func (p *prDelivery) concludeEnded() (PullRequestResult, error) {
	request := p.existing
	if request.State == forge.Closed {
		return PullRequestResult{}, undelivered("the pull request has been closed, so nothing was pushed. "+
			"To update it, reopen it first: %s", request.URL)
	}
	tip := cmp.Or(branchTip(p.repo, p.run()), p.run().End.Commit)
	last := p.run().LastPush()
	wasPushed := tip == request.Head || last != nil && last.Commit == tip
	if !wasPushed {
		return PullRequestResult{}, undelivered("the pull request has been merged, and %s has changed since. "+
			"Nothing was pushed: further changes need a run or a branch of their own. %s", p.branch(), request.URL)
	}
	pushed := contracts.Delivery{Commit: tip, Onto: p.onto.String(), Branch: p.branch()}
	return p.conclude(MergedBefore, pushed, *request)
}

// openOrUpdate opens or updates the pull request of a result that has been pushed.
func (p *prDelivery) openOrUpdate(pushed contracts.Delivery) (PullRequestResult, error) {
	bodyFile := p.run().Dir.File("pull-request.md")
	result := PullRequestResult{Run: p.run(), Action: OnlyPushed, Delivery: pushed, BodyFile: bodyFile}
	body := report.PullRequestBody("", p.run(), p.repo.HidePaths)
	if err := os.WriteFile(bodyFile, []byte(body), 0o600); err != nil {
		return result, contracts.AsMachineError(err)
	}
	if p.forge == nil {
		return result, nil
	}
	action, request, err := p.send(body)
	if err != nil {
		return result, &ForgeError{PullRequestResult: result, Err: err}
	}
	return p.conclude(action, pushed, request)
}

func (p *prDelivery) send(body string) (PullRequestAction, forge.Request, error) {
	// The rebase may have taken long, and people may have edited the body or opened a pull request meanwhile.
	existing, err := p.findRequest()
	if err != nil {
		return OnlyPushed, forge.Request{}, err
	}
	if existing != nil && existing.State != forge.Open {
		return OnlyPushed, forge.Request{}, fmt.Errorf("the pull request has ended meanwhile: %s", existing.URL)
	}
	if existing != nil {
		existing.Onto = p.onto.Name
		existing.Body = report.PullRequestBody(existing.Body, p.run(), p.repo.HidePaths)
		return Updated, *existing, p.forge.Update(*existing)
	}
	title, err := p.title()
	if err != nil {
		return OnlyPushed, forge.Request{}, err
	}
	opened, err := p.forge.Open(forge.NewRequest{
		Branch: p.branch(), Onto: p.onto.Name, Title: title, Body: body, Draft: p.draft,
	})
	if err != nil {
		// The reply may have been lost, or the CLI of a killed `pr` may have been quicker. No forge opens it twice.
		if found, _ := p.findRequest(); found != nil {
			return Opened, *found, nil
		}
	}
	return Opened, opened, err
}

// title returns the subject of the only commit, or else a queue's counts or the first line of the summary.
func (p *prDelivery) title() (string, error) {
	run := p.run()
	own, _, err := p.repo.Outgoing(run.End.Commit, run.DiffBase(), "")
	text := cmp.Or(run.End.Summary, run.Spec.Task)
	if counts := run.ItemCounts(); len(counts) > 0 {
		text = textutil.FirstLine(run.Spec.Task) + ": " + counts.String()
	}
	if len(own) == 1 {
		text = own[0].Subject
	}
	return cmp.Or(report.PullRequestTitle(p.repo.HidePaths(text)), p.branch()), err
}

// conclude journals that what was pushed has a pull request.
func (p *prDelivery) conclude(
	action PullRequestAction, pushed contracts.Delivery, request forge.Request,
) (PullRequestResult, error) {
	pushed.Kind = contracts.PullRequest
	pushed.URL = request.URL
	return PullRequestResult{Run: p.run(), Action: action, Delivery: pushed}, p.recordIfNew(pushed)
}
