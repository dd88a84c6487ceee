//go:build tclsuite

package tcl

// expectedFailures has the reason for each test that fails. Both run twice, with EVAL and with FCALL.
var expectedFailures = map[string]string{
	"Script ACL check": "it needs a second ACL user",
	"EVAL - Scripts can't run XREAD and XREADGROUP with BLOCK option": "as in Redis 8.8, they reply at once",
}
