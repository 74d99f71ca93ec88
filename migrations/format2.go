package migrations

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	_ "embed" // for go:embed
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
)

var (
	//go:embed format2.sql
	format2SQL string
	//go:embed format2_postgres.sql
	format2PostgresSQL string
)

// NewFormat2 returns migration 2, which renames tables, columns and stored JSON in one transaction.
func NewFormat2(dialect goose.Dialect) *goose.Migration {
	return goose.NewGoMigration(2, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		statements := format2SQL + format2SpendSQL
		if dialect == goose.DialectPostgres {
			statements = format2PostgresSQL + statements
		}
		_, err := tx.ExecContext(ctx, statements)
		for _, c := range []jsonColumn{
			{"branches", "id", "state_json", "Branch"},
			{"entries", "branch_id, seq", "entry_json", "Entry"},
			{"search_documents", "document_id", "result_json", "SearchResult"},
			{"events", "id", "pending_input", "Input"},
		} {
			if err == nil {
				err = c.convertRows(ctx, tx)
			}
		}
		if err == nil {
			err = createInbox(ctx, tx)
		}
		return err
	}}, nil)
}

// jsonColumn is a column whose values have the type typeName of format2Renames. primaryKey lists one or two columns.
type jsonColumn struct{ table, primaryKey, name, typeName string }

// convertRows converts the column in batches of 200 rows, so that memory use is independent of the row count.
func (c jsonColumn) convertRows(ctx context.Context, tx *sql.Tx) error {
	keyParameters := "$1"
	if strings.Contains(c.primaryKey, ",") {
		keyParameters = "$1, $2"
	}
	keyCount := strings.Count(keyParameters, "$")
	update, err := tx.PrepareContext(ctx, fmt.Sprintf(`UPDATE %s SET %s = $%d WHERE (%s) = (%s)`, c.table, c.name, keyCount+1, c.primaryKey, keyParameters))
	if err != nil {
		return err
	}
	defer update.Close()
	var lastKey []any
	for condition := "TRUE"; ; condition = fmt.Sprintf("(%s) > (%s)", c.primaryKey, keyParameters) {
		batch, err := queryBatch(ctx, tx, fmt.Sprintf(`SELECT %s, %s FROM %s WHERE %s ORDER BY %[1]s LIMIT 200`, c.primaryKey, c.name, c.table, condition), lastKey)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, row := range batch {
			lastKey = row[:keyCount]
			stored := fmt.Appendf(nil, "%s", row[keyCount])
			if converted := ConvertToFormat2(c.typeName, stored); !bytes.Equal(converted, stored) {
				row[keyCount] = string(converted)
				if _, err := update.ExecContext(ctx, row...); err != nil {
					return fmt.Errorf("converting row %v of %s: %w", lastKey, c.table, err)
				}
			}
		}
	}
}

func queryBatch(ctx context.Context, tx *sql.Tx, query string, args []any) (batch [][]any, err error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		var row []any
		row, err = sqlx.SliceScan(rows)
		batch = append(batch, row)
	}
	return batch, errors.Join(err, rows.Err())
}

// ConvertToFormat2 converts the format 1 JSON of a Branch, Entry, SearchResult or Input. If stored is not a JSON object, it is
// returned unchanged. A value of the wrong type is kept, so that a row that was undecodable remains so.
func ConvertToFormat2(typeName string, stored []byte) []byte {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber()
	if !json.Valid(stored) || decoder.Decode(&object) != nil || object == nil {
		return stored
	}
	if typeName == "Branch" {
		object["kind"] = deriveBranchKind(object)
		delete(object, "chat")
		if phase, _ := object["phase"].(string); format2Phases[phase] != "" {
			object["phase"] = format2Phases[phase]
		}
	}
	converted, _ := json.Marshal(applyRenames(typeName, object)) // a decoded value always encodes
	return converted
}

// deriveBranchKind tests plan first, because format 1 also sets chat on an implementation.
func deriveBranchKind(branch map[string]any) string {
	switch {
	case branch["plan"] != nil:
		return "implementation"
	case branch["review"] != nil:
		return "review"
	case branch["chat"] == true:
		return "chat"
	}
	return "roundtable"
}

type renameRule struct{ newName, valueType string }

// renameRules is format2Renames, indexed by type name and old name.
var renameRules = func() map[[2]string]renameRule {
	rules := map[[2]string]renameRule{}
	for typeName, list := range format2Renames {
		for rule := range strings.FieldsSeq(list) {
			names, valueType, _ := strings.Cut(rule, ":")
			oldName, newName, _ := strings.Cut(names, ">")
			rules[[2]string{typeName, oldName}] = renameRule{newName, valueType}
		}
	}
	return rules
}()

func applyRenames(typeName string, value any) any {
	switch value := value.(type) {
	case string:
		return cmp.Or(renameRules[[2]string{typeName, value}].newName, value)
	case []any:
		for i, element := range value {
			value[i] = applyRenames(typeName, element)
		}
	case map[string]any:
		renamed := make(map[string]any, len(value))
		for key, field := range value {
			rule := renameRules[[2]string{typeName, key}]
			renamed[cmp.Or(rule.newName, key)] = applyRenames(rule.valueType, field)
		}
		markUnpricedUsage(renamed)
		return renamed
	}
	return value
}
