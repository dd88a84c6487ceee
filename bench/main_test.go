package main

import (
	"flag"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/bench/cli"
	"github.com/redkit/redkit/bench/harness"
)

func TestMain(m *testing.M) {
	harness.ServeIfChild(suites())
	os.Exit(m.Run())
}

func run(t *testing.T, args ...string) (printed, folder string, err error) {
	t.Helper()
	var out strings.Builder
	folder = t.TempDir()
	err = cli.Run(t.Context(), suites(), append([]string{"-out", folder}, args...), &out, io.Discard)
	return out.String(), folder, err
}

func TestEverySuiteRuns(t *testing.T) {
	for _, s := range suites() {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			printed, folder, err := run(t, "-suites", s.Name, "-sizes", "200", "-values", "64", "-keys", "zipf", "-writes", "25", "-rounds", "2", "-round", "1ms")
			require.NoError(t, err)
			assert.NotRegexp(t, `NaN|Inf`, printed)

			lines, err := os.ReadFile(filepath.Join(folder, "benchstat.txt"))
			require.NoError(t, err)
			for _, library := range s.Libraries {
				if why, missing := s.Missing[library]; missing {
					assert.Contains(t, printed, why)
				} else {
					assert.Regexp(t, `(?m)^Benchmark[A-Z]\S+/lib=`+library+` \d+( \S+ \S+)+$`, string(lines))
				}
			}
			if s.Name != "cache" && s.Name != "evict" { // there a cache may turn keys away
				assert.NotRegexp(t, `!\d`, printed, "a library's answers are wrong")
			}

			markdown, err := os.ReadFile(filepath.Join(folder, "report.md"))
			require.NoError(t, err)
			charts, err := filepath.Glob(filepath.Join(folder, "*.png"))
			require.NoError(t, err)
			require.Len(t, charts, len(s.Metrics))
			for _, chart := range charts {
				assert.Contains(t, string(markdown), "("+filepath.Base(chart)+")")
				picture, err := os.ReadFile(chart)
				require.NoError(t, err)
				_, err = png.DecodeConfig(strings.NewReader(string(picture)))
				assert.NoError(t, err)
			}
		})
	}
}

func TestTargetsNameLibrariesOfTheirSuite(t *testing.T) {
	for _, s := range suites() {
		for _, target := range s.Targets {
			assert.Subset(t, s.Libraries, append([]string{target.Subject}, target.Against...), s.Name)
		}
	}
}

func TestTraceAsKeys(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "mine.txt")
	require.NoError(t, os.WriteFile(trace, []byte("1\n2\n1\n3\n1\n"), 0o666))
	printed, _, err := run(t, "-suites", "cache,hitratio", "-libs", "redkit,exact-lru", "-keys", trace, "-sizes", "100", "-rounds", "1", "-round", "1ms")
	require.NoError(t, err)
	assert.Contains(t, printed, "keys=mine.txt")
	assert.Regexp(t, `mine.txt 100 +\| +40.0 \| +40.0 +\+0.0 \|`, printed)
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-suites cash":                     `"cash" is not one of cache, evict`,
		"-libs otter,ottre":                `"ottre" is not one of`,
		"-sizes 99":                        "from 100 to 10000000",
		"-sizes 11M":                       "from 100 to 10000000",
		"-sizes NaN":                       "not a whole number",
		"-values 8":                        "from 16",
		"-writes 101":                      "from 0 to 100",
		"-goroutines 0":                    "from 1",
		"-rounds 1.5":                      "not a whole number",
		"-round 50":                        "such as 50ms",
		"-keys zpif":                       "keys are zipf, uniform or a trace",
		"-suites hitratio -traces nowhere": "nowhere",
		"-suites dict -libs otter":         "nothing to run",
		"-sizes 10M -values 1M":            "limit of 2 GB",
		"cache":                            "unexpected argument",
	} {
		printed, _, err := run(t, strings.Fields(args)...)
		assert.ErrorContains(t, err, want, args)
		assert.Empty(t, printed, args)
	}
	printed, _, err := run(t, "--help")
	assert.ErrorIs(t, err, flag.ErrHelp)
	assert.Contains(t, printed, "Examples:")
}
