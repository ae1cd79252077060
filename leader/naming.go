package leader

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/contracts/textutil"
	"convene/logs"
)

// A run's id is its name, or the first words of its task, and a random suffix, such as add-per-key-rate-3f9a.
const (
	idWords      = 4
	maxIDStem    = 32
	maxName      = 64
	maxIDSubject = 1000 // how much of the task is searched for words
)

var (
	asciiWord = lazyregexp.New(`[a-z0-9]+`)
	// validName is safe in a path, a ref and a shell command.
	validName = lazyregexp.New(`^[A-Za-z0-9](\.?[\w-])*$`)
)

// nameRun sets the id and the result branch of a new run.
func (s *settings) nameRun(request Request) error {
	repo := s.worker.Repo
	spec := &s.worker.Spec
	if err := s.validateName(request.Name); err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	subject := cmp.Or(spec.Task, spec.FlowName+" "+cmp.Or(request.Base, request.Against))
	stem := cmp.Or(request.Name, idStem(s.masker.Mask(textutil.Truncate(subject, maxIDSubject))))
	spec.Run = unusedRunID(repo.RecordsPath(), stem)
	switch {
	case request.Branch != "":
		if err := repo.ValidateNewBranch(request.Branch); err != nil {
			return fmt.Errorf("--branch: %w: choose another name", err)
		}
		spec.Branch = request.Branch
	case repo.IsRepo:
		spec.Branch = defaultBranch(spec.Run)
	}
	return nil
}

func defaultBranch(run contracts.RunID) string { return "convene/" + string(run) }

// validateName accepts "", which stands for no name.
func (s *settings) validateName(name string) error {
	switch {
	case name == "":
		return nil
	case s.masker.Mask(name) != name:
		return errors.New("it holds a secret, which would be in the name of a branch: choose another")
	case name == logs.LastRun:
		return fmt.Errorf("%q always means the latest run: choose another", name)
	case len(name) > maxName:
		return fmt.Errorf("it is longer than the limit of %d characters: shorten it", maxName)
	case !validName.MatchString(name):
		return fmt.Errorf("%q cannot begin an id. Start with a letter or a digit, and use only A-Z, a-z, 0-9, "+
			"- and _, with single dots between them, as in %s", name, idStem(name))
	}
	return nil
}

// idStem returns the first words of subject, as they go into an id.
func idStem(subject string) string {
	stem := strings.Join(asciiWord.FindAllString(strings.ToLower(subject), idWords), "-")
	return cmp.Or(strings.Trim(stem[:min(len(stem), maxIDStem)], "-"), "run")
}

func unusedRunID(records, stem string) contracts.RunID {
	for {
		var suffix [2]byte
		_, _ = rand.Read(suffix[:]) // it never fails
		id := contracts.RunID(fmt.Sprintf("%s-%x", stem, suffix))
		if _, err := os.Lstat(string(logs.RunDir(records, id))); err != nil {
			return id
		}
	}
}
