package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
)

// Remote carries commits between the machines of a cluster, under refs/convene/ alone.
type Remote struct {
	repo *Repo
	name string
	git  git // for the commands that contact the remote
	// fetched is the set of commits that are known to be complete in the local repository.
	fetched *sync.Map
}

// Remote returns one of the project's remotes. Its commands end only by themselves or by a timeout; see WithContext.
func (r *Repo) Remote(name string) (*Remote, error) {
	if !r.HasRemote(name) {
		return nil, fmt.Errorf("this project has no git remote %q, through which commits could travel", name)
	}
	return &Remote{repo: r, name: name, git: r.user.withNetwork(context.Background()), fetched: &sync.Map{}}, nil
}

// WithContext returns the same remote, but its fetches and pushes are killed once ctx
// is done. Their errors then wrap the context's cause.
func (r *Remote) WithContext(ctx context.Context) *Remote {
	remote := *r
	remote.git = r.git.withNetwork(ctx)
	return &remote
}

// Fetch fetches commits by their hashes, and moves no ref.
func (r *Remote) Fetch(commits ...contracts.Commit) error {
	var wanted strings.Builder
	for _, commit := range commits {
		if _, ok := r.fetched.Load(commit); !ok && commit != "" {
			fmt.Fprintln(&wanted, commit)
		}
	}
	if wanted.Len() == 0 {
		return nil
	}
	args := fetchArgs("--stdin", "--refmap=", "--", r.name)
	_, err := r.git.withConfig("protocol.version=2").runWithInput(wanted.String(), args...)
	if err != nil {
		return err
	}
	r.MarkFetched(commits...)
	return nil
}

// MarkFetched records that commits are complete in the local repository, and so need no fetch.
func (r *Remote) MarkFetched(commits ...contracts.Commit) {
	for _, commit := range commits {
		r.fetched.Store(commit, true)
	}
}

// FetchRef fetches and returns the commit that the remote has under ref, or "" if it has none.
func (r *Remote) FetchRef(ref Ref) (contracts.Commit, error) {
	line, err := r.git.run("ls-remote", "--", r.name, string(ref))
	if err != nil {
		return "", err
	}
	hash, _, _ := strings.Cut(line, "\t")
	commit := contracts.Commit(hash)
	return commit, r.Fetch(commit)
}

// PushBundle commits some files and pushes that commit to ref, which keeps its parents on the remote too.
func (r *Remote) PushBundle(ref Ref, files map[string]string, parents ...contracts.Commit) (contracts.Commit, error) {
	parents = slices.Compact(slices.Clone(parents))
	parents = slices.DeleteFunc(parents, func(parent contracts.Commit) bool { return parent == "" })
	r.MarkFetched(parents...)
	bundle, err := r.repo.commitBundle(files, parents)
	if err != nil {
		return "", err
	}
	return bundle, r.push(string(bundle) + ":" + string(ref))
}

// commitBundle uses fast-import, which does in one process what would otherwise take one for each file.
func (r *Repo) commitBundle(files map[string]string, parents []contracts.Commit) (contracts.Commit, error) {
	const (
		tempRef = "refs/bundle" // never written, since the script resets it
		message = "Bundle\n"
	)
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s now\n", tempRef, defaultIdentity)
	fmt.Fprintf(&script, "data %d\n%s", len(message), message)
	for _, parent := range parents {
		fmt.Fprintf(&script, "merge %s\n", parent)
	}
	for name, content := range files {
		fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", regularFileMode, name, len(content), content)
	}
	fmt.Fprintf(&script, "\nget-mark :1\nreset %s\n", tempRef)
	commit, err := r.store.runWithInput(script.String(), "fast-import", "--quiet", "--date-format=now")
	return contracts.Commit(commit), err
}

// PushRun pushes a run's local refs.
func (r *Remote) PushRun(run contracts.RunID) error {
	refs := runRefPrefix(run) + "*"
	return r.push("+" + refs + ":" + refs)
}

// DeleteRefs deletes a run's refs from the remote.
func (r *Remote) DeleteRefs(run contracts.RunID) error {
	listed, err := r.git.run("ls-remote", "--", r.name, runRefPrefix(run)+"*")
	if err != nil {
		return err
	}
	var deletions []string
	for line := range strings.Lines(listed) {
		_, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		deletions = append(deletions, ":"+ref)
	}
	if len(deletions) == 0 {
		return nil
	}
	return r.push(deletions...)
}

func (r *Remote) push(refspecs ...string) error {
	args := []string{
		"push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", r.name,
	}
	return r.git.withConfig("remote." + r.name + ".mirror=false").do(append(args, refspecs...)...)
}
