//go:build agents

package e2e_test

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"testing"

	"convene/contracts/textutil"
	"convene/internal/model"
)

var attachedPath = regexp.MustCompile(`(?m)^/.*/attached/.*$`)

func TestAnAgentReadsAttachedTextAndImages(t *testing.T) {
	t.Parallel()
	readers := map[string]func(text, picture string) []model.Reply{
		claude.name: func(text, picture string) []model.Reply {
			return []model.Reply{
				model.Tool("Read", map[string]string{"file_path": text}),
				model.Tool("Read", map[string]string{"file_path": picture}),
			}
		},
		codex.name: func(text, picture string) []model.Reply {
			return []model.Reply{
				model.Run("cat " + textutil.ShellQuote(text)),
				model.Tool("view_image", map[string]string{"path": picture}),
			}
		},
	}
	for _, c := range []struct {
		cli
		access        string
		codexSettings string // these make Codex use its own sandbox
	}{
		{claude, "read", ""}, {claude, "edit", ""}, {codex, "read", ""}, {codex, "edit", ""},
		{codex, "edit", "sandbox_workspace_write.network_access = false"},
	} {
		t.Run(c.name+" "+c.access, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.cli, "agents: {worker: {access: "+c.access+"}}", func(req model.Request) model.Reply {
				paths := attachedPath.FindAllString(req.Prompts[0], -1)
				replies := readers[c.name](paths[0], paths[1])
				if c.access == "edit" {
					replies = append(replies, touchHello)
				}
				return always(replies[0], append(replies[1:], done)...)(req)
			})
			if c.codexSettings != "" {
				r.skipWithoutBubblewrap()
				r.addToPath(bubblewrap(t))
				r.commit(map[string]string{".codex/config.toml": c.codexSettings})
			}
			var picture bytes.Buffer
			if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 40))); err != nil {
				t.Fatal(err)
			}
			text, screenshot := filepath.Join(r.Home, "the spec.md"), filepath.Join(r.Home, "Screen shot é.png")
			r.Write(text, "MARK_SPEC\n")
			r.Write(screenshot, picture.String())

			r.runSingle("done", "--attach", text, "--attach", screenshot)
			const pngInBase64 = "iVBORw0KGgo"
			wantSent(t, r.api.Requests(), true, "MARK_SPEC", "image/png", pngInBase64)
		})
	}
}
