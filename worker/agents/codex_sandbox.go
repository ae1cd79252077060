package agents

import (
	"maps"
	"os"
	"slices"
	"strings"

	"convene/contracts"
)

const codexIgnoreRules = "--ignore-rules"

// codexSandboxArgs turns Codex's sandbox on only in place of the fence.
// Inside the fence the sandbox cannot start, and no command would run.
func codexSandboxArgs(r Request) []string {
	if !r.OwnSandbox {
		return []string{"--sandbox=danger-full-access"}
	}
	// A command that one of the user's rules allows runs outside the sandbox. Where the sandbox is required, the
	// user has written the rules for it. And rules that forbid must hold, though the flag drops all or none.
	var args []string
	if !codexSandboxIsRequired() && !codexRulesRestrict(r) {
		args = append(args, codexIgnoreRules)
	}
	own := findCodexConfinement(r.Agent, r.Env, r.Project)
	if own.files != nil {
		return append(args,
			codexTableOverride("permissions.convene", own.profileFor(r)),
			codexOverride("default_permissions", "convene"))
	}
	if r.Access == contracts.Read {
		return append(args, "--sandbox=read-only")
	}
	args = append(args,
		"--sandbox=workspace-write",
		codexOverride("sandbox_workspace_write.network_access", !own.offline),
		codexOverride("sandbox_workspace_write.exclude_slash_tmp", true),
	)
	for _, dir := range r.writableFolders() {
		args = append(args, "--add-dir="+dir)
	}
	return args
}

func (r Request) writableFolders() []string {
	return slices.DeleteFunc(slices.Clone(r.Writable), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir()
	})
}

// codexPermissions is a permission profile.
type codexPermissions struct {
	Extends string `toml:"extends"`
	// Files has "read", "write" or "deny" for each path, or a table of those for the paths under it.
	Files   jsonObject `toml:"filesystem"`
	Network struct {
		Enabled *bool             `toml:"enabled"`
		Domains map[string]string `toml:"domains"`
	} `toml:"network"`
}

// codexConfinement is the limits on commands that the user or the project has spelled out. Only Codex's own sandbox
// can enforce them.
type codexConfinement struct {
	// setting names one of them, or is "" if there is none.
	setting string
	// offline is true for any limit on the network, a list of hosts too.
	offline bool
	// files are the rules of a permission profile, or nil. readsAll says whether other files may be read.
	files    jsonObject
	readsAll bool
}

// findCodexConfinement returns the user's limits with the project's, which can lift none of them.
func findCodexConfinement(agent contracts.Agent, env Env, project Project) codexConfinement {
	user := readCodexSettings(agent, env).confinement("your config.toml")
	layered := readCodexSettings(agent, env).codexLimits
	_ = layered.applyProject(project) // codexLayout has reported any error
	both := layered.confinement(codexProjectConfig)

	both.offline = both.offline || user.offline
	if user.setting != "" {
		both.setting = user.setting
	}
	if user.files != nil {
		mergeObjects(user.files, convertCodexRules(both.files, onlyDenied))
		both.files = user.files
		both.readsAll = user.readsAll
	}
	return both
}

func (l codexLimits) confinement(file string) codexConfinement {
	if _, isOwn := l.Profiles[l.Profile]; isOwn {
		return l.profileConfinement(file)
	}
	if network := l.WorkspaceWrite.Network; network != nil && !*network && l.Mode != codexNoSandbox {
		return codexConfinement{setting: settingIn("sandbox_workspace_write.network_access", file), offline: true}
	}
	return codexConfinement{}
}

func (l codexLimits) profileConfinement(file string) codexConfinement {
	var chain []string // the outermost parent comes first
	for name := l.Profile; name != "" && !slices.Contains(chain, name); name = l.Profiles[name].Extends {
		chain = slices.Insert(chain, 0, name)
	}
	c := codexConfinement{
		setting:  settingIn("default_permissions", file),
		files:    jsonObject{},
		readsAll: strings.HasPrefix(chain[0], ":"), // as every built-in profile does
	}
	var isOnline, listsHosts bool
	for _, name := range chain {
		profile := l.Profiles[name]
		mergeObjects(c.files, profile.Files)
		listsHosts = listsHosts || len(profile.Network.Domains) > 0 && profile.Network.Domains["*"] != "allow"
		listsHosts = listsHosts || slices.Contains(slices.Collect(maps.Values(profile.Network.Domains)), "deny")
		if profile.Network.Enabled != nil {
			isOnline = *profile.Network.Enabled
		}
	}
	c.offline = !isOnline || listsHosts
	return c
}

// profileFor returns the launch's permission profile. What it may write is what the fence would allow, less what the
// rules keep from it.
func (c codexConfinement) profileFor(r Request) jsonObject {
	const workspace = ":workspace_roots"
	inWorkspace, _ := c.files[workspace].(jsonObject)
	files := convertCodexRules(c.files, withoutWrites)
	for path, access := range c.files {
		if moved, found := r.inWorkspace(path, r.Root); found && moved != r.Root && access != "write" {
			files[moved] = convertCodexRules(c.files, withoutWrites)[path]
		}
	}
	files[r.Scratch] = "read"
	own := jsonObject{".": "read"}
	if r.Access != contracts.Read {
		own = jsonObject{}
		maps.Copy(own, inWorkspace)
		own["."] = "write"
		for _, dir := range r.writableFolders() {
			if files[dir] == nil || c.files[dir] == "write" {
				files[dir] = "write"
			}
		}
	}
	mergeObjects(files, jsonObject{workspace: own})
	profile := jsonObject{"filesystem": files, "network": jsonObject{"enabled": !c.offline}}
	if c.readsAll {
		profile["extends"] = ":read-only"
	}
	return profile
}

// convertCodexRules returns a copy of a profile's rules with each access converted, or left out if that gives "".
func convertCodexRules(rules jsonObject, convert func(access string) string) jsonObject {
	converted := jsonObject{}
	for path, rule := range rules {
		switch rule := rule.(type) {
		case jsonObject:
			if inner := convertCodexRules(rule, convert); len(inner) > 0 {
				converted[path] = inner
			}
		case string:
			if access := convert(rule); access != "" {
				converted[path] = access
			}
		default: // an option, such as how deep to search
			converted[path] = rule
		}
	}
	return converted
}

func onlyDenied(access string) string {
	if access == "read" || access == "write" {
		return ""
	}
	return access
}

func withoutWrites(access string) string { return strings.Replace(access, "write", "read", 1) }
