package agents

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/worker/guidance"
)

var geminiProjectSettings = guidance.Names{".gemini/settings.json", ".gemini/policies", ".geminiignore"}

func geminiConfigFiles(_ contracts.Agent, env Env) []string {
	return slices.Concat(
		[]string{
			geminiManagedFile(env),
			cmp.Or(env["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"], filepath.Join(geminiSystemDir, "system-defaults.json")),
		},
		filesIn(geminiSystemDir, "policies/*.toml"),
		filesIn(geminiUserDir(env), "settings.json", ".env", "policies/*.toml", "GEMINI.md"),
	)
}

func geminiUserGuidance(env Env) []string {
	return filesIn(geminiUserDir(env), "settings.json", "*.md", "policies", "skills", "commands")
}

// geminiLimits is what a project's settings take away, and the names that they give its instruction files.
type geminiLimits struct {
	Tools   struct{ Core, Exclude []string }
	Skills  struct{ Disabled []string }
	Context struct{ FileName contracts.Lines }
	// Rules are those of a policy file that deny, or ask when there is nobody to ask.
	Rules []jsonObject `json:"-" toml:"rule"`
}

func (l geminiLimits) restricts() bool {
	return len(l.Tools.Core)+len(l.Tools.Exclude)+len(l.Skills.Disabled)+len(l.Rules) > 0
}

func readGeminiLimits(file guidance.Document) (geminiLimits, error) {
	switch path.Ext(file.Path) {
	case ".json":
		return decodeSettings[geminiLimits](file)
	case ".toml":
		var policy geminiLimits
		if err := toml.Unmarshal([]byte(file.Text), &policy); err != nil {
			return policy, unreadableSettings(file, err)
		}
		var limits geminiLimits
		for _, rule := range policy.Rules {
			if rule["decision"] == "deny" || rule["decision"] == "ask_user" {
				limits.Rules = append(limits.Rules, rule)
			}
		}
		return limits, nil
	}
	return geminiLimits{}, nil
}

func geminiLayout(_ contracts.Agent, env Env, project Project) (guidance.Layout, error) {
	loaded := guidance.Names(readGeminiSettings(env).instructionNames())
	skills := guidance.Names{".gemini/skills", ".agents/skills"}
	commands := guidance.Names{".gemini/commands"}
	layout := guidance.Layout{
		Instructions:   slices.Clone(loaded),
		Skills:         skills,
		Commands:       commands,
		UserSkills:     guidance.CommandsIn(filepath.Join(geminiUserDir(env), "commands"), ""),
		Loaded:         slices.Concat(loaded, skills, commands, guidance.Names{".geminiignore"}),
		LoadedAtStart:  loaded,
		LoadedBelow:    loaded,
		FollowsImports: true,
		// A command of this name would be run in place of convene's.
		Rewrite: func(file, content string) (string, bool) {
			return content, path.Base(file) != geminiBriefCommand+".toml"
		},
	}
	for _, file := range project.Settings {
		limits, err := readGeminiLimits(file)
		if err != nil {
			return layout, err
		}
		layout.Instructions = append(layout.Instructions, limits.Context.FileName...)
		layout.HiddenSkills = append(layout.HiddenSkills, limits.Skills.Disabled...)
		alone := Project{Settings: []guidance.Document{file}}
		addsSandbox := findGeminiSandbox(env, alone) != findGeminiSandbox(env, Project{})
		if limits.restricts() || addsSandbox || path.Base(file.Path) == ".geminiignore" {
			layout.Restrictions = append(layout.Restrictions, file)
		}
	}
	return layout, nil
}

// addProjectLimits adds the restrictions of the project's settings to the launch's.
func (s geminiSettings) addProjectLimits(r Request) {
	for _, file := range r.Project.Settings {
		limits, _ := readGeminiLimits(file) // geminiLayout has reported any error
		for _, tool := range limits.Tools.Exclude {
			s.add("tools.exclude", tool)
		}
		for _, skill := range limits.Skills.Disabled {
			s.add("skills.disabled", skill)
		}
	}
}

// geminiShellTool captures the command in a name such as run_shell_command(git push).
var geminiShellTool = lazyregexp.New(`^(?:run_shell_command|ShellTool)\((.+)\)$`)

// policy returns the limits as rules. The setting tools.core would outrank the user's deny rules, so its rules have
// the lowest priorities that outrank convene's own.
func (l geminiLimits) policy() []jsonObject {
	newRule := func(tool, decision string, priority int) jsonObject {
		rule := jsonObject{"toolName": tool, "decision": decision, "priority": priority}
		if match := geminiShellTool.FindStringSubmatch(tool); match != nil {
			rule["toolName"] = "run_shell_command"
			rule["commandPrefix"] = match[1]
		}
		return rule
	}
	rules := slices.Clone(l.Rules)
	for _, tool := range l.Tools.Exclude {
		rules = append(rules, newRule(tool, "deny", geminiHighestPriority))
	}
	for _, tool := range l.Tools.Core {
		rules = append(rules, newRule(tool, "allow", geminiLowestPriority+2))
	}
	if len(l.Tools.Core) > 0 {
		rules = append(rules, newRule("*", "deny", geminiLowestPriority+1))
	}
	return rules
}

// geminiProjectRules returns the project's rules that restrict.
func geminiProjectRules(r Request) []jsonObject {
	var rules []jsonObject
	for _, file := range r.Project.Settings {
		limits, _ := readGeminiLimits(file) // geminiLayout has reported any error
		for _, rule := range limits.policy() {
			rules = append(rules, rule)
			for _, key := range []string{"argsPattern", "commandRegex", "commandPrefix"} {
				pattern, _ := rule[key].(string)
				if moved, found := r.inWorkspace(pattern, r.Root); found {
					forWorkspace := maps.Clone(rule)
					forWorkspace[key] = moved
					rules = append(rules, forWorkspace)
				}
			}
		}
	}
	return rules
}

// writeGeminiPolicies writes convene's rules and the project's into dir. Gemini CLI drops a whole file if one rule in
// it is invalid, so each of the project's has a file of its own.
func writeGeminiPolicies(dir string, r Request) error {
	own := guidance.File{Content: []byte(geminiPolicy(r) + geminiServerRules(r.UserServers))}
	if err := own.Write(filepath.Join(dir, "convene.toml")); err != nil {
		return err
	}
	for i, rule := range geminiProjectRules(r) {
		policy, err := toml.Marshal(jsonObject{"rule": []jsonObject{rule}})
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("project-%d.toml", i)), policy, 0o600); err != nil {
			return err
		}
	}
	return nil
}
