# Turns what `tmux capture-pane -e` prints into a page.
BEGIN {
	split("#666 #f66 #4c6 #eb4 #69f #c8f #4cd #eee", palette, " ")
	print "<meta charset=utf-8><body style='margin:16px;background:#111418;color:#e6e8eb'>"
	printf "<pre style='margin:0;font:16px/20px \"DejaVu Sans Mono\",monospace'><span>"
}

function apply(code) {
	if (code == 0 || code == 22) weight = ""
	if (code == 0 || code == 39) colour = ""
	if (code == 1) weight = "font-weight:bold;"
	if (code == 2) weight = "opacity:.55;"
	if (code >= 30 && code <= 37) colour = "color:" palette[code - 29]
}

{
	gsub(/&/, "\\&amp;")
	gsub(/</, "\\&lt;")
	rest = $0
	while (match(rest, /\033\[[0-9;]*m/)) {
		count = split(substr(rest, RSTART + 2, RLENGTH - 3), codes, ";")
		for (i = 1; i <= count; i++) apply(codes[i] + 0)
		printf "%s</span><span style='%s%s'>", substr(rest, 1, RSTART - 1), weight, colour
		rest = substr(rest, RSTART + RLENGTH)
	}
	print rest
}
