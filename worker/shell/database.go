package shell

import (
	"cmp"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts/lazyregexp"
	"convene/worker/agents"
)

// databaseUse says what kind of database a variable leads to.
type databaseUse int

const (
	noDatabase databaseUse = iota
	// testDatabase is on this machine, and it or its variable is named for tests.
	testDatabase
	// realDatabase is any other. It may hold the user's data, which a test suite would wipe.
	realDatabase
)

const (
	// databaseKinds are how URL schemes and variables name a database.
	databaseKinds = `postgres(?:ql)?|postgis|pgsql|pg|mysql[2x]?|trilogy|mariadb|mssql|sqlserver|sqlsrv|oracle|db2|` +
		`cockroach(?:db)?|mongo(?:db)?|rediss?|valkeys?|memcached?|cassandra|clickhouse|couch(?:db|base)|neo4j|bolt|` +
		`elasticsearch|opensearch|influx(?:db)?|libsql|snowflake|redshift|ecto|prisma`
	// databasePrefix matches the start of a variable's name, up to the word that says which setting it is.
	databasePrefix = `(?:.*_)?(?:db|database|datasource|` + databaseKinds + `)(?:_test|_testing)?_?`
)

var (
	// databaseURL finds a URL in a longer text too, such as a JVM's options. It captures what follows the scheme.
	databaseURL = lazyregexp.New(
		`(?i)\b(?:(?:jdbc|r2dbc):[\w:-]+|(?:` + databaseKinds + `)(?:\+\w+)?)://([^\s"']*)`)
	// oracleURL captures what follows the login in jdbc:oracle:thin:user/password@//host:port/service.
	oracleURL = lazyregexp.New(`(?i)\bjdbc:oracle:[^@\s]*@(?://)?([^\s"']*)`)
	// goMySQL captures the host and the database in user:password@tcp(host:port)/database.
	goMySQL = lazyregexp.New(
		`^(?:\S*@(?:(?:tcp6?|unix)(?:\(([^)]*)\))?)?|(?:tcp6?|unix)\(([^)]*)\))/([\w$-]*)(?:\?|$)`)
	// databaseFile captures the path of a database that has no server.
	databaseFile = lazyregexp.New(`(?i)^(?:jdbc:)?(?:sqlite3?(?:\+\w+)?|duckdb|h2(?::file)?|file):([^?;]*)`)
	// ownDatabase matches a bare name for a database in memory or at a relative path.
	ownDatabase = lazyregexp.New(`^(:memory:|\./.*|\w[\w./-]*\.(db|sqlite3?))$`)
	// connectionOption captures a key and its value, in a URL's query or in a libpq, ADO.NET, ODBC or PDO string.
	connectionOption = lazyregexp.New(`(?i)(?:^|[\s;:?&])(host|hostaddr|server|servername|data source|address|` +
		`service|dbname|database|databasename|initial catalog|user|user id|uid|password|pwd)\s*=\s*['"]?([^\s;&'"]*)`)

	// addressVariable matches a name that makes any value an address, such as DATABASE_URL or REDIS_ADDR.
	addressVariable = lazyregexp.New(`(?i)^` + databasePrefix + `(?:url|uri|dsn|addr|address)(?:_test)?$`)
	// settingVariable matches one of the variables that make an address together, such as PGHOST and PGDATABASE.
	settingVariable = lazyregexp.New(`(?i)^(` + databasePrefix + `)` +
		`(?:(host|hostname|hostaddr|server|service)|(database|dbname|db|name)|port|socket|password|pass|pwd)$`)

	// nameWord matches a word of a name in snake case or camel case.
	nameWord  = lazyregexp.New(`[A-Z]?[a-z]+|[A-Z]+`)
	testWords = []string{"test", "tests", "testing", "testdb", "unittest", "pytest"}
)

// findDatabases returns the use of each variable that leads to a database.
func findDatabases(env agents.Env) map[string]databaseUse {
	uses := findSplitAddresses(env)
	for name, value := range env {
		if use := useOfValue(name, value); use != noDatabase {
			uses[name] = use
		}
	}
	return uses
}

// databaseAddress is where a database is. With no host, a client looks on this machine.
type databaseAddress struct {
	hosts    []string
	database string
}

func (a databaseAddress) isLocal() bool {
	return !slices.ContainsFunc(a.hosts, func(host string) bool { return !isThisMachine(host) })
}

func (a databaseAddress) use(variable string) databaseUse {
	if a.isLocal() && (isNamedForTests(variable) || isNamedForTests(a.database)) {
		return testDatabase
	}
	return realDatabase
}

// useOfValue returns the use of a variable that holds a whole address.
func useOfValue(name, value string) databaseUse {
	if match := databaseFile.FindStringSubmatch(value); match != nil {
		return useOfFile(name, match[0], match[1])
	}
	urls := append(databaseURL.FindAllStringSubmatch(value, -1), oracleURL.FindAllStringSubmatch(value, -1)...)
	for _, match := range urls {
		use := parseURL(match[1]).use(name)
		// A longer text is not passed on for its test database, since it may hold other secrets.
		if use == realDatabase || match[0] == value {
			return use
		}
	}
	if len(urls) > 0 {
		return noDatabase
	}
	if address, found := parseWithoutScheme(name, value); found {
		return address.use(name)
	}
	return noDatabase
}

// useOfFile takes a database in memory or at a relative path for none: each workspace has its own.
func useOfFile(name, address, path string) databaseUse {
	if strings.HasPrefix(address, "file:") && !addressVariable.MatchString(name) {
		return noDatabase
	}
	// Libraries disagree on whether sqlite:///a.db is absolute, so the disk decides.
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return noDatabase
	}
	return databaseAddress{database: filepath.Base(path)}.use(name)
}

// parseURL reads what follows a URL's scheme. net/url would refuse several hosts, and JDBC's semicolons.
func parseURL(text string) databaseAddress {
	location := text
	if end := strings.IndexAny(text, "?;"); end >= 0 {
		location = text[:end]
	}
	address, _ := parseOptions(text[len(location):])
	location = location[strings.LastIndex(location, "@")+1:]
	hosts, database, _ := strings.Cut(location, "/")
	address.hosts = append(address.hosts, hosts)
	address.database = cmp.Or(address.database, database)
	return address
}

func parseWithoutScheme(name, value string) (address databaseAddress, found bool) {
	if match := goMySQL.FindStringSubmatch(value); match != nil {
		return databaseAddress{hosts: []string{match[1] + match[2]}, database: match[3]}, true
	}
	if address, complete := parseOptions(value); complete && !strings.Contains(value, "://") {
		return address, true
	}
	if !addressVariable.MatchString(name) || value == "" || ownDatabase.MatchString(value) {
		return databaseAddress{}, false
	}
	if _, rest, hasScheme := strings.Cut(value, "://"); hasScheme {
		return parseURL(rest), true
	}
	return parseURL(value), true
}

// parseOptions reads key=value pairs, and reports whether they are enough to be an address by themselves.
func parseOptions(text string) (address databaseAddress, complete bool) {
	hasLogin := false
	for _, match := range connectionOption.FindAllStringSubmatch(text, -1) {
		switch strings.ToLower(match[1]) {
		case "dbname", "database", "databasename", "initial catalog":
			address.database = match[2]
		case "user", "user id", "uid", "password", "pwd":
			hasLogin = true
		default: // a libpq service counts as another machine, since it may name one
			address.hosts = append(address.hosts, match[2])
		}
	}
	return address, address.database != "" || hasLogin && len(address.hosts) > 0
}

// findSplitAddresses returns the use of the variables that share a prefix, and make an address together.
func findSplitAddresses(env agents.Env) map[string]databaseUse {
	addresses := map[string]databaseAddress{}
	prefixes := map[string]string{} // by variable
	for name, value := range env {
		match := settingVariable.FindStringSubmatch(name)
		if match == nil || value == "" {
			continue
		}
		prefix := strings.TrimSuffix(match[1], "_")
		address := addresses[prefix]
		if isHost := match[2] != ""; isHost {
			address.hosts = append(address.hosts, value)
		}
		if isDatabase := match[3] != ""; isDatabase {
			address.database = value
		}
		addresses[prefix] = address
		prefixes[name] = prefix
	}
	uses := map[string]databaseUse{}
	for name, prefix := range prefixes {
		address := addresses[prefix]
		use := address.use(prefix)
		// With only a server on this machine, the project's own settings choose the database.
		namesNoData := address.isLocal() && (address.database == "" || ownDatabase.MatchString(address.database))
		if use == testDatabase || !namesNoData {
			uses[name] = use
		}
	}
	return uses
}

// portSuffix matches what may follow a host: a port, Oracle's port and SID, or SQL Server's instance.
var portSuffix = lazyregexp.New(`(:\d+(:\w+)?|\\\w+)$`)

// isThisMachine reports whether each of a list of hosts is a loopback address or a Unix socket.
func isThisMachine(hosts string) bool {
	hosts, err := url.PathUnescape(strings.ToLower(hosts))
	if err != nil {
		return false
	}
	for host := range strings.SplitSeq(strings.TrimPrefix(hosts, "tcp:"), ",") {
		if !isLoopback(host) && !isLoopback(portSuffix.ReplaceAllString(host, "")) {
			return false
		}
	}
	return true
}

func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	const maxPortDigits = 5
	isPort := len(host) <= maxPortDigits && strings.Trim(host, "0123456789") == "" // SQL Server writes host,port
	isSocket := strings.HasPrefix(host, "/")
	return isPort || isSocket || slices.Contains([]string{"localhost", ".", "(local)", "(localdb)"}, host)
}

// isNamedForTests goes by whole words, so that latest and contest do not count.
func isNamedForTests(name string) bool {
	return slices.ContainsFunc(nameWord.FindAllString(name, -1), func(word string) bool {
		return slices.Contains(testWords, strings.ToLower(word))
	})
}
