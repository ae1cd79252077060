package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
)

// acpLauncherWord matches the words of a command that come before the agent's own name.
var acpLauncherWord = lazyregexp.New(`^(env|sh|bash|zsh|node|npx|npm|pnpm|yarn|bun|bunx|deno|` +
	`python[\d.]*|uv|uvx|pipx|go|cargo|java|ruby|run|exec|dlx|tool|x)$`)

// acpNamePattern captures the agent's name in that of a file or package: kiro in kiro-cli, codex in codex-acp@1.2.
var acpNamePattern = lazyregexp.New(`^([a-z][a-z\d_-]*?)(?:[-_](?:acp|agent|cli|code))*(?:[.@].*)?$`)

// acpRejectedNames are too generic to identify an agent, or name folders and keys that belong to other programs.
var acpRejectedNames = strings.Fields(`
	acp agent cli index main server
	autostart aws azure bin cache config convene docker fish gcloud gh git github gitlab
	gnupg google gpg kube kubectl local nvim podman ssh sudo systemd vim`)

// acpAgentName guesses the name after which the agent of a command names its folders and variables.
// It returns "" if there is no safe guess.
func acpAgentName(command []string) string {
	for _, word := range command {
		base := strings.ToLower(filepath.Base(word))
		isFlagOrAssignment := strings.HasPrefix(word, "-") || strings.Contains(word, "=")
		if isFlagOrAssignment || acpLauncherWord.MatchString(base) {
			continue
		}
		match := acpNamePattern.FindStringSubmatch(base)
		if match == nil || slices.Contains(acpRejectedNames, match[1]) {
			return ""
		}
		return match[1]
	}
	return ""
}

// acpProfile goes by the agent's name, since the protocol says nothing about logins or folders.
func acpProfile(agent contracts.Agent, env Env) Profile {
	name := acpAgentName(agent.Command)
	if name == "" {
		return Profile{}
	}
	for _, driver := range []Driver{claude, codex, gemini, opencode, openclaw} {
		if driver.Program == name {
			profile := driver.Profile(agent, env)
			profile.CostKnown = false // the protocol does not require an agent to report a cost
			if profile.PaidOverage {  // nor to say when a subscription begins to bill
				profile.Subscription = false
			}
			return profile
		}
	}

	profile := Profile{SecretVariables: []string{variablePrefix(name) + "*"}}
	for _, base := range []xdgBase{xdgConfig, xdgData, xdgState, xdgCache} {
		profile.StatePaths = append(profile.StatePaths, base.dir(env, name)+"/")
	}
	// If ~/.NAME is a file, such as .profile, it belongs to another program.
	dotDir := filepath.Join(env["HOME"], "."+name)
	if info, err := os.Stat(dotDir); err != nil || info.IsDir() {
		profile.StatePaths = append(profile.StatePaths, dotDir+"/")
	}
	return profile
}
