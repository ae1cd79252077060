package agents

import (
	"fmt"
	"os"
	"path"
	"slices"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/worker/guidance"
)

const codexRulesFolder = ".codex/rules"

func codexProjectRules(project Project) []guidance.Document {
	return slices.DeleteFunc(slices.Clone(project.Settings), func(file guidance.Document) bool {
		return path.Ext(file.Path) != ".rules"
	})
}

// codexRules returns the text of each file of rules, the project's and the user's.
func codexRules(env Env, project Project) []string {
	var texts []string
	for _, file := range codexProjectRules(project) {
		texts = append(texts, file.Text)
	}
	for _, file := range filesIn(codexHome(env), "rules/*.rules") {
		content, _ := os.ReadFile(file) // it is for Codex to report
		texts = append(texts, string(content))
	}
	return texts
}

// codexMovedRules returns, for each file of rules that restricts and names the checkout, one that names the workspace.
func codexMovedRules(env Env, project Project, workspace string) guidance.Files {
	files := guidance.Files{}
	for i, text := range codexRules(env, project) {
		if moved, found := project.moveTo(workspace, text, env); found && codexRestrictingDecision.MatchString(text) {
			name := fmt.Sprintf("%s/convene-%d.rules", codexRulesFolder, i)
			files[name] = guidance.File{Content: []byte(withoutCodexAllowRules(moved))}
		}
	}
	return files
}

// codexNeedsRules reports whether Codex must read rules from the workspace.
func codexNeedsRules(env Env, project Project) bool {
	return len(codexProjectRules(project))+len(codexMovedRules(env, project, "")) > 0
}

// codexTrustArgs has Codex trust the workspace for one launch, if that has rules.
func codexTrustArgs(r Request) []string {
	if !codexNeedsRules(r.Env, r.Project) {
		return nil
	}
	return []string{codexTrustArg(r, "trusted")}
}

func codexTrustArg(r Request, level string) string {
	return fmt.Sprintf(`--config=projects={%s={trust_level=%q}}`, contracts.JSON(r.Root), level)
}

var codexRestrictingDecision = lazyregexp.New(`["'](forbidden|prompt)["']`)

// codexRulesRestrict reports whether any rule of the project's or the user's restricts a command.
func codexRulesRestrict(r Request) bool {
	return slices.ContainsFunc(codexRules(r.Env, r.Project), codexRestrictingDecision.MatchString)
}

// codexRuleCall matches a call that defines a rule, in the Starlark of a .rules file.
var codexRuleCall = lazyregexp.New(`\b(prefix_rule|network_rule)\s*\(`)

// codexRuleFilters define rules only if they restrict.
const codexRuleFilters = `def restricting_prefix_rule(pattern, decision = "allow", *more, **named):
    if decision != "allow":
        prefix_rule(pattern, decision, *more, **named)

def restricting_network_rule(host, protocol, decision, *more, **named):
    if decision != "allow":
        network_rule(host, protocol, decision, *more, **named)

`

func withoutCodexAllowRules(rules string) string {
	return codexRuleFilters + codexRuleCall.ReplaceAllString(rules, "restricting_${1}(")
}

// codexOnlyRestrictions withholds all of a .codex folder but its skills, and the rules that restrict.
func codexOnlyRestrictions(file, content string) (string, bool) {
	switch {
	case guidance.Names{codexRulesFolder}.Match(file):
		return withoutCodexAllowRules(content), true
	case guidance.Names{".codex/skills"}.Match(file):
		return content, true
	}
	return content, !guidance.Names{".codex"}.Match(file)
}
