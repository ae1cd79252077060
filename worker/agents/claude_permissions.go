package agents

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

type claudePermissions struct {
	Deny []string `json:"deny,omitempty"`
	// Ask rules refuse too, since there is nobody to ask.
	Ask []string `json:"ask,omitempty"`
	// BlockOutsideReads keeps tools from reading outside the working folders.
	BlockOutsideReads bool `json:"blockReadsOutsideWorkingDirectories,omitempty"`
	// AdditionalDirectories opens folders to the file tools. Unlike --add-dir, it loads nothing from them.
	AdditionalDirectories []string `json:"additionalDirectories,omitempty"`
}

// claudeLaunchPermissions returns the project's restrictions, and those of the user's that name the checkout.
func claudeLaunchPermissions(r Request) claudePermissions {
	permissions := claudePermissions{AdditionalDirectories: []string{r.Root}}
	add := func(limits claudeLimits, convert func(rule string) []string) {
		for _, rule := range limits.Permissions.Deny {
			permissions.Deny = append(permissions.Deny, convert(rule)...)
		}
		for _, rule := range limits.Permissions.Ask {
			permissions.Ask = append(permissions.Ask, convert(rule)...)
		}
		permissions.BlockOutsideReads = permissions.BlockOutsideReads || limits.Permissions.BlockOutsideReads
		for _, name := range limits.hiddenSkills() {
			permissions.Deny = append(permissions.Deny, "Skill("+name+")")
		}
	}
	add(readClaudeUserLimits(r.Env), func(rule string) []string { return claudeRuleForWorkspace(r, rule) })
	for _, file := range r.Project.Settings {
		limits, _ := decodeSettings[claudeLimits](file) // claudeLayout has reported any error
		add(limits, func(rule string) []string { return claudeProjectRule(r, rule, file.Folder) })
	}
	if permissions.BlockOutsideReads { // the brief's attachments must stay readable
		permissions.AdditionalDirectories = append(permissions.AdditionalDirectories, r.Scratch)
	}
	// The user's skills cannot be replaced by inert copies. The agent reads the file of such a skill instead.
	for _, skill := range claudeUserSkills(r.Env) {
		if skill.Acts {
			permissions.Deny = append(permissions.Deny, "Skill("+skill.Name+")")
		}
	}
	return permissions
}

// claudeRule captures a rule's tool, and what is in its brackets.
var claudeRule = lazyregexp.New(`(?s)^(\w+)\((.+)\)$`)

// claudeFileTools are the tools whose rules are paths.
var claudeFileTools = []string{"Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Glob", "Grep"}

// claudeRuleForWorkspace returns a rule that names the checkout as one that names the workspace, or else nothing.
func claudeRuleForWorkspace(r Request, rule string) []string {
	match := claudeRule.FindStringSubmatch(rule)
	if match == nil {
		return nil
	}
	tool, pattern := match[1], match[2]
	if slices.Contains(claudeFileTools, tool) {
		if moved, found := r.inWorkspace(pattern, escapeGlob(r.Root)); found {
			return []string{tool + "(//" + strings.TrimLeft(moved, "/") + ")"}
		}
		return nil
	}
	absolute, found := r.inWorkspace(rule, r.Root)
	if !found {
		return nil
	}
	return []string{absolute}
}

// claudeProjectRule returns the rules that stand for one of the settings in a project's folder. A path in the project
// means both the workspace's file and the checkout's.
func claudeProjectRule(r Request, rule, folder string) []string {
	match := claudeRule.FindStringSubmatch(rule)
	if match == nil || !slices.Contains(claudeFileTools, match[1]) {
		return append(claudeRuleForWorkspace(r, rule), rule)
	}
	tool, pattern := match[1], match[2]
	switch {
	case strings.HasPrefix(pattern, "//") || strings.HasPrefix(pattern, "~/"):
		return append(claudeRuleForWorkspace(r, rule), rule)
	case strings.HasPrefix(pattern, "!"):
		return []string{rule}
	}
	isAnchored := strings.HasPrefix(pattern, "/")
	// As in .gitignore, a bare name matches at any depth.
	if !isAnchored && !strings.Contains(strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"), "/") {
		pattern = path.Join("**", pattern)
	}
	under := func(root string) string {
		return tool + "(/" + path.Join(escapeGlob(filepath.Join(root, folder)), pattern) + ")"
	}
	rules := []string{under(r.Project.Checkout)}
	if isAnchored || filepath.Join(r.Root, folder) != r.Dir {
		rules = append(rules, under(r.Root))
	}
	if !isAnchored {
		rules = append(rules, rule) // Claude Code reads it from the folder where it starts
	}
	return rules
}
