package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"convene/contracts"
)

// acpLauncher matches the words of a command that come before the agent's own name.
var acpLauncher = regexp.MustCompile(`^(env|sh|bash|zsh|node|npx|npm|pnpm|yarn|bun|bunx|deno|python[\d.]*|uv|uvx|pipx|go|cargo|java|ruby|run|exec|dlx|tool|x)$`)

// acpNaming finds a name in a file's or a package's: kiro in kiro-cli, and codex in codex-acp@1.2.
var acpNaming = regexp.MustCompile(`^([a-z][a-z\d_-]*?)(?:[-_](?:acp|agent|cli|code))*(?:[.@].*)?$`)

// acpNotItsOwn are names whose folders and keys belong to others, or that say nothing of the agent.
var acpNotItsOwn = strings.Fields(`
	acp agent cli index main server
	autostart aws azure bin cache config convene docker fish gcloud gh git github gitlab gnupg google gpg kube kubectl local
	nvim podman ssh sudo systemd vim`)

// acpName is the name under which the agent of a command keeps its things, or "" if none can be trusted.
func acpName(command []string) string {
	for _, word := range command {
		base := strings.ToLower(filepath.Base(word))
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") || acpLauncher.MatchString(base) {
			continue
		}
		if match := acpNaming.FindStringSubmatch(base); match != nil && !slices.Contains(acpNotItsOwn, match[1]) {
			return match[1]
		}
		break
	}
	return ""
}

// acpProfile goes by the agent's name, since the protocol says nothing of logins or folders.
func acpProfile(agent contracts.Agent, env Env) Profile {
	name := acpName(agent.Command)
	if name == "" {
		return Profile{}
	}
	for _, known := range []Driver{claude, codex, gemini, opencode, openclaw} {
		if known.Program == name {
			p := known.Profile(agent, env)
			p.CostKnown = false // an agent need not report one
			return p
		}
	}
	p := Profile{Secrets: []string{strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_*"}}
	for _, base := range []xdgBase{xdgConfig, xdgData, xdgState, xdgCache} {
		p.State = append(p.State, base.folder(env, name)+"/")
	}
	// A file of that name, such as .profile, is somebody else's.
	dotted := filepath.Join(env["HOME"], "."+name)
	if info, err := os.Stat(dotted); err != nil || info.IsDir() {
		p.State = append(p.State, dotted+"/")
	}
	return p
}
