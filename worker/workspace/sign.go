package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// Sign signs the commits on the first-parent line after base up to tip, if the user's git signs commits.
// It rewrites each from the first unsigned one on, and returns the new commit for each old one. It moves no ref.
func (r *Repo) Sign(base, tip contracts.Commit) (map[contracts.Commit]contracts.Commit, error) {
	signed := map[contracts.Commit]contracts.Commit{}
	if signs, err := r.signsCommits(); err != nil || !signs {
		return signed, err
	}
	args := []string{"rev-list", "--first-parent", "--reverse", string(tip)}
	if base != "" {
		args = append(args, "^"+string(base))
	}
	line, err := r.store.run(args...)
	if err != nil {
		return nil, err
	}
	for commit := range strings.FieldsSeq(line) {
		object, err := r.store.runRaw("", "cat-file", "commit", commit)
		if err != nil {
			return nil, err
		}
		headers, message, _ := strings.Cut(object, "\n\n")
		if len(signed) == 0 && strings.Contains(headers, "\ngpgsig") {
			continue
		}
		signed[contracts.Commit(commit)], err = r.signedCopy(headers, message, signed)
		if err != nil {
			return nil, fmt.Errorf("your git signs commits (commit.gpgSign), and could not: %w", err)
		}
	}
	return signed, nil
}

func (r *Repo) signsCommits() (bool, error) {
	out, err := r.user.run("config", "--type=bool", "--get-all", "commit.gpgSign")
	values := strings.Fields(out) // the last is safeConfig's
	return len(values) > 1 && values[len(values)-2] == "true", err
}

var authorHeader = lazyregexp.New(`^(.*?) ?<(.*)> (.*)$`)

// signedCopy has the user's git commit the same tree and message, by the same author, on the signed parents.
func (r *Repo) signedCopy(
	headers, message string, signed map[contracts.Commit]contracts.Commit,
) (contracts.Commit, error) {
	dir, err := os.MkdirTemp(r.dir, "sign-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	messageFile := filepath.Join(dir, "message")
	if err := os.WriteFile(messageFile, []byte(message), 0o600); err != nil {
		return "", err
	}
	// The locale tells pinentry how to read a passphrase.
	g := r.user.withEnv("LC_ALL=" + os.Getenv("LC_ALL")).withConfig("i18n.commitEncoding=UTF-8")
	args := []string{"commit-tree", "-S", "-F", messageFile}
	for header := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(header, " "); name {
		case "tree":
			args = append(args, value)
		case "parent":
			if replacement, found := signed[contracts.Commit(value)]; found {
				value = string(replacement)
			}
			args = append(args, "-p", value)
		case "author":
			if who := authorHeader.FindStringSubmatch(value); who != nil {
				g = g.withEnv("GIT_AUTHOR_NAME="+who[1], "GIT_AUTHOR_EMAIL="+who[2], "GIT_AUTHOR_DATE=@"+who[3])
			}
		case "encoding":
			g = g.withConfig("i18n.commitEncoding=" + value)
		}
	}
	commit, err := g.runInForeground(args...)
	return contracts.Commit(commit), err
}
