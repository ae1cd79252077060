// Package forge opens and updates pull requests through the forge's own CLI and login: gh, glab or tea.
//
// It uses the `api` command of each. The commands for pull requests choose a repository by themselves, may push or
// fork, and take text as arguments.
package forge

import (
	"time"

	"convene/contracts"
)

// Forge is a CLI's login, for pull requests from one repository into the same or another.
type Forge interface {
	// Requests returns the pull requests from branch, newest first. It may leave out those opened before since.
	Requests(branch string, since time.Time) ([]Request, error)
	Open(NewRequest) (Request, error)
	// Update stores the request's Body and Onto. All else stays as people have set it.
	Update(Request) error
}

// NewRequest is what a pull request is opened with.
type NewRequest struct {
	Branch, Onto string
	Title, Body  string
	Draft        bool
}

// Request is a pull request, which GitLab calls a merge request.
type Request struct {
	Number int
	URL    string
	State  State
	Head   contracts.Commit
	Onto   string
	Body   string
}

// State says whether a pull request is over, and how.
type State int

// The states of a pull request.
const (
	Open State = iota
	Closed
	Merged
)

// route is the two repositories of a pull request, each as its path on the forge. They differ for a fork.
type route struct{ from, into string }

// login is one CLI's login to one host.
type login interface {
	// repository returns the path of the repository at an address, if that is on the login's host.
	repository(address) (string, bool)
	forge(route) Forge
}

// Find returns the forge of the first CLI that is logged in to the host of a repository, or nil if none is.
// The repository with the branch, and the one that is to merge it, are each given as the git URLs that may name it.
func Find(from, into []string) Forge {
	for _, source := range addresses(from) {
		for _, findLogin := range []func(address) login{findGH, findGlab, findTea} {
			if found := findLogin(source); found != nil {
				return connect(found, source, addresses(into))
			}
		}
	}
	return nil
}

func connect(l login, source address, targets []address) Forge {
	from, _ := l.repository(source)
	for _, target := range targets {
		if into, onHost := l.repository(target); onHost {
			return l.forge(route{from: from, into: into})
		}
	}
	return nil
}
