package discordfake

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"sync"

	"roundtable/internal/testutil/corpus"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// specFile is Discord's OpenAPI spec.
const specFile = "discord-openapi.json"

// schemaSet maps each route to its request body schema. It is nil if specFile is missing.
type schemaSet map[string]*jsonschema.Schema

var loadSchemas = sync.OnceValues(func() (schemaSet, error) {
	file, err := corpus.OpenFile(specFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	spec, err := jsonschema.UnmarshalJSON(file)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:discord", spec); err != nil {
		return nil, err
	}
	compiled := schemaSet{}
	for _, rt := range routes {
		if rt.method == "GET" || rt.method == "DELETE" {
			continue
		}
		pointer := "/paths/" + url.PathEscape(strings.ReplaceAll(rt.path, "/", "~1")) + "/" + strings.ToLower(rt.method)
		compiled[rt.method+rt.path], err = compiler.Compile("urn:discord#" + pointer + "/requestBody/content/application~1json/schema")
		if err != nil {
			return nil, err
		}
	}
	return compiled, nil
})

func (s schemaSet) validateBody(rt route, body []byte) error {
	schema := s[rt.method+rt.path]
	if schema == nil {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
