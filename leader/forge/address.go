package forge

import (
	"net/url"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
)

// address is where a git URL points. It holds no credentials.
type address struct {
	scheme string // http, https or ssh
	host   string // with its port, unless the scheme is ssh
	path   string // such as team/app
}

// scpURL matches git's short form for ssh: [user@]host:path, with no slash before the colon.
var scpURL = lazyregexp.New(`^((?:[^/@]+@)?(?:\[[^/\]]+\]|[^/:]+)):(.*)$`)

// parseAddress reads a git URL. It reports false for one that is on no forge, such as a folder.
func parseAddress(gitURL string) (address, bool) {
	if !strings.Contains(gitURL, "://") {
		gitURL = scpURL.ReplaceAllString(gitURL, "ssh://$1/$2")
	}
	parsed, err := url.Parse(gitURL)
	if err != nil || parsed.Host == "" || strings.HasPrefix(parsed.Host, "-") {
		return address{}, false
	}
	path := strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git")
	switch parsed.Scheme {
	case "http":
		return address{"http", strings.TrimSuffix(parsed.Host, ":80"), path}, true
	case "https":
		return address{"https", strings.TrimSuffix(parsed.Host, ":443"), path}, true
	case "ssh", "git+ssh", "ssh+git":
		return address{"ssh", parsed.Hostname(), path}, true
	}
	return address{}, false
}

// addresses returns all that some git URLs may stand for, the most literal first.
func addresses(gitURLs []string) []address {
	var all []address
	for _, gitURL := range gitURLs {
		a, ok := parseAddress(gitURL)
		if !ok {
			continue
		}
		for _, host := range a.hosts() {
			a.host = strings.ToLower(host)
			if !slices.Contains(all, a) {
				all = append(all, a)
			}
		}
	}
	return all
}

var (
	sshHostname = lazyregexp.New(`(?m)^hostname (\S+)$`)
	// Forges serve ssh on the web's port under names of their own: ssh.github.com, altssh.gitlab.com.
	sshSubdomain = lazyregexp.New(`^(alt)?ssh\.`)
)

// hosts returns the address's host and, if that may be an alias, last the name under which the web knows it.
func (a address) hosts() []string {
	if a.scheme != "ssh" {
		return []string{a.host}
	}
	host := a.host
	config, _ := command{name: "ssh", args: []string{"-G", a.host}}.run() // it connects to nothing
	if match := sshHostname.FindStringSubmatch(config.stdout); match != nil {
		host = match[1]
	}
	return []string{a.host, host, sshSubdomain.ReplaceAllString(host, "")}
}

// under returns the repository's path on a forge that is served from a folder of its host. Only the web has the folder.
func (a address) under(folder string) string {
	if a.scheme == "ssh" {
		return a.path
	}
	return strings.TrimPrefix(a.path, strings.Trim(folder, "/")+"/")
}

var pageInMessage = lazyregexp.New(`(?m)^remote:.*?(https?://\S+)`)

// OfferedPage returns the page at which a forge, in its reply to a push, offers to open a pull request from branch.
// It returns "" if there is none.
func OfferedPage(reply, branch string) string {
	for _, match := range pageInMessage.FindAllStringSubmatch(reply, -1) {
		if page, err := url.PathUnescape(match[1]); err == nil && strings.Contains(page, branch) {
			return match[1]
		}
	}
	return ""
}

// ComparePage returns the page from which GitHub and Gitea open a pull request, or "" for a git URL on no forge.
func ComparePage(gitURL, branch, onto string) string {
	a, ok := parseAddress(gitURL)
	if !ok {
		return ""
	}
	hosts := a.hosts()
	page := url.URL{Scheme: a.scheme, Host: hosts[len(hosts)-1], Path: a.path + "/compare/" + onto + "..." + branch}
	if a.scheme == "ssh" {
		page.Scheme = "https"
	}
	return page.String()
}
