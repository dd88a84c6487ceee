package lua_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/lua"
)

func TestSourceAsEditorsSaveIt(t *testing.T) {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	require.NoError(t, lua.Enable(db, lua.Options{}))

	const library = "\ufeff#!lua name=jobs\r\nredis.register_function('f', function() return [[a\r\nb]] end)\r\n"
	_, err = lua.Load(t.Context(), db, library)
	require.NoError(t, err)
	reply, err := lua.Call(t.Context(), db, "f", nil)
	require.NoError(t, err)
	assert.Equal(t, "a\nb", reply.Text)

	_, err = lua.Eval(t.Context(), db, "\ufeff#!lua flags=no-writes\r\nreturn redis.call('SET', 'k', 'v')", nil)
	require.ErrorContains(t, err, "read-only scripts")

	for code, cause := range map[string]string{
		library:                     "byte order mark",
		"\xff\xfe#\x00!\x00":        "byte order mark",
		"#!lua name=jobs\rreturn\r": "LF or CRLF",
	} {
		_, err = db.Do(t.Context(), "FUNCTION", "LOAD", code)
		require.ErrorContains(t, err, cause)
	}
}
