package dispatch

import "strings"

// unmodelled names the feature that a logged command needs and redkit lacks, or returns "", and finds the keys that it writes.
func unmodelled(args []string, known bool) (feature string, keys KeyRange) {
	if known {
		if equalFold(args[0], "xadd") && hasProducer(args) {
			return "stream with idempotent producers", FirstKey
		}
		return "", keys
	}
	switch name := strings.ToLower(args[0]); name {
	case "xidmprecord":
		return "stream with idempotent producers", FirstKey
	case "xnack":
		return "stream with NACKed entries", FirstKey
	case "arset", "armset", "arseek", "arinsert", "arring", "ardel", "ardelrange":
		return "array", FirstKey
	case "vadd", "vrem", "vsetattr":
		return "module type vectorset", FirstKey
	case "json.mset", "ts.madd":
		keys = KeyRange{1, -1, 3}
	case "ts.createrule":
		keys = TwoKeys
	default:
		if !strings.Contains(name, ".") {
			return "", keys
		}
		if !strings.HasPrefix(strings.TrimPrefix(name, "_"), "ft.") { // the search module names indexes, not keys
			keys = FirstKey
		}
	}
	return "module command " + strings.ToUpper(quoted(args[0], maxQuoted)), keys
}

// hasProducer reports whether XADD has IDMP or IDMPAUTO among the options before its ID.
func hasProducer(args []string) bool {
	for i := 2; i < len(args); i++ {
		switch arg := args[i]; {
		case equalFold(arg, "IDMP"), equalFold(arg, "IDMPAUTO"):
			return true
		case equalFold(arg, "MAXLEN"), equalFold(arg, "MINID"), equalFold(arg, "LIMIT"):
			if i++; i < len(args) && (args[i] == "=" || args[i] == "~") {
				i++
			}
		case arg == "" || arg[0] <= '9':
			return false
		}
	}
	return false
}
