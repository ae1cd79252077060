package workspace

import (
	"os"
	"os/exec"
	"testing"

	"convene/contracts"
)

const sshKey = `ssh-keygen -q -t ed25519 -N '' -f ~/key
	echo "t@localhost $(cat ~/key.pub)" >~/signers
	git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers
`

const gpgKey = "gpg --batch --quiet --passphrase '' --quick-generate-key 't <t@localhost>' ed25519\n"

// lineToSign has, after the tag base, a signed commit, an unsigned one, a merge and another signed one.
const lineToSign = `echo 0 >file; commit; git tag base
	git checkout -qb side; echo side >side; commit; git checkout -q main
	echo 1 >file; git commit -qaS -m signed
	echo 2 >file; printf 'Caf\351\n\n# kept  \n\n\n' >~/message
	git -c i18n.commitEncoding=ISO-8859-1 commit -qa --cleanup=verbatim -F ~/message \
		--author='A. Other <other@localhost>' --date='@1000 +0530'
	git merge -q --no-edit side
	echo 3 >file; git commit -qaS -m 'signed too'
`

func signHead(t *testing.T, dir string) (map[contracts.Commit]contracts.Commit, error) {
	t.Helper()
	repo := openCheckout(t, dir)
	base, _ := repo.Resolve("base")
	head, _ := repo.Resolve("HEAD")
	return repo.Sign(base, head)
}

func TestSign(t *testing.T) {
	for program, key := range map[string]string{"ssh-keygen": sshKey, "gpg": gpgKey} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			if program == "gpg" {
				useOwnGPGHome(t)
			}
			dir := newCheckout(t, key+lineToSign)
			signed, err := signHead(t, dir)
			if err != nil || len(signed) != 0 {
				t.Fatalf("without commit.gpgSign, got %v and the error %v", signed, err)
			}

			const describe = "git log --first-parent --encoding=none --date=raw --format='%T %an %ae %ad %e %B'"
			before := shell(t, dir, "git config commit.gpgSign yes; "+describe)
			signed, err = signHead(t, dir)
			must(t, err)
			if len(signed) != 3 {
				t.Fatalf("got %v, want the last three commits", signed)
			}
			head := contracts.Commit(shell(t, dir, "git rev-parse HEAD"))
			wantSame(t, "the commits", shell(t, dir, "git reset -q "+string(signed[head])+"; "+describe), before)
			wantSame(t, "the signatures", shell(t, dir, "git log --first-parent --format=%G? base.."), "G\nG\nG\nG")
			wantSame(t, "what is merged", shell(t, dir, "git rev-parse HEAD~^2"), shell(t, dir, "git rev-parse side"))

			signed, err = signHead(t, dir)
			if err != nil || len(signed) != 0 {
				t.Errorf("a second time, got %v and the error %v", signed, err)
			}
		})
	}
}

// useOwnGPGHome gives the test a keyring, at a path that is short enough for the agent's socket.
func useOwnGPGHome(t *testing.T) {
	t.Helper()
	home, err := createTempDir(os.TempDir(), "")
	must(t, err)
	t.Setenv("GNUPGHOME", home)
	t.Cleanup(func() {
		must(t, exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run())
		_ = os.RemoveAll(home) // the agent removes its sockets meanwhile
	})
}

func TestFailureToSignHasGitsWords(t *testing.T) {
	dir := newCheckout(t, `echo 0 >file; commit; git tag base; echo 1 >file; commit
		printf '#!/bin/sh\necho the card is missing >&2; exit 1' >~/signer; chmod +x ~/signer
		git config commit.gpgSign true; git config gpg.format ssh
		git config gpg.ssh.program ~/signer; git config user.signingKey ~/key`)
	_, err := signHead(t, dir)
	wantErrorText(t, err, "commit.gpgSign", "the card is missing")
}
