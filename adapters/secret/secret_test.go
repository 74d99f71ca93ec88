package secret_test

import (
	"strings"
	"testing"

	"roundtable/adapters/secret"
)

func assertRedacted(t *testing.T, scanner *secret.Scanner, text, expected string) {
	t.Helper()
	if actual := scanner.Redact(text); actual != expected {
		t.Errorf("Redact(%q) = %q, expected %q", text, actual, expected)
	}
	if actual := scanner.ContainsSecret([]byte(text)); actual != (text != expected) {
		t.Errorf("ContainsSecret(%q) = %t", text, actual)
	}
}

func TestWordPasswordIsRedactedOnlyAsCredential(t *testing.T) {
	for _, password := range []string{"postgres", "Roundtable", "development", "admin", "pw1x9"} {
		scanner := secret.NewScanner([]string{password})
		for _, template := range []string{
			"mysql or %?", "%://db:5432/%", "image: %:16", "POSTGRES_USER=%", "primary key: %", "VERDICT: pass\n% is fine",
			"ssh %@db", "password: %ql", "Which password?\n%", "psql -U % -d %",
		} {
			text := strings.ReplaceAll(template, "%", password)
			assertRedacted(t, scanner, text, text)
		}
		for _, template := range []string{
			"PGPASSWORD=% psql", "postgres://app:%@db/x", "redis://:%@db", "host=db password='%' user=x", "?sslpassword=%&a=b", `{"password": "%"}`,
			`{\"password\":\"%\"}`, "POSTGRES_PASSWORD: %", "DB_PASS=%", "ALTER ROLE app PASSWORD '%';", "The password is `%`.", "**Password:** %", "--password %",
			"db:5432:*:app:%", "Authorization: Bearer %", "api_key = \"%\"", "name: PGPASSWORD\n  value: %", "curl -u app:% host", "<password>%</password>",
			"pwd=% pwd=%",
		} {
			assertRedacted(t, scanner, strings.ReplaceAll(template, "%", password), strings.ReplaceAll(template, "%", "[secret]"))
		}
	}
	assertRedacted(t, secret.NewScanner([]string{"postgres"}), "postgres://postgres:postgres@db/postgres", "postgres://postgres:[secret]@db/postgres")
}

func TestOtherSecretIsRedactedAnywhere(t *testing.T) {
	values := []string{"hunter2!x", "hunter2!x-longer", "aBcDeFgHiJ", "qwxzkvbnmp", "correcthorsebatterystaple"}
	for _, value := range values {
		assertRedacted(t, secret.NewScanner(values), "is"+value+"safe?", "is[secret]safe?")
	}
}

func TestPlaceholderKeyIsIgnored(t *testing.T) {
	const text = `api_key = "ollama", token = x, secret: EMPTY; use lm-studio`
	assertRedacted(t, secret.NewScanner([]string{"", "x", "ollama", "EMPTY", "lm-studio"}), text, text)
}

func TestVendorTokenIsRedacted(t *testing.T) {
	scanner, body := secret.NewScanner(nil), strings.Repeat("a1B2", 12)
	for _, token := range []string{
		"sk-" + body, "sk-ant-api03-" + body, "sk-proj-" + body, "AIza" + body[:35], "ghp_" + body[:36], "github_pat_" + body, "glpat-" + body[:20],
		"xoxb-" + "1234567890-1234567890-" + body[:24], "AKIA" + strings.Repeat("A2", 8), "sk_live_" + body, "hf_" + body[:34], "npm_" + body[:36],
	} {
		for _, template := range []string{"%", `const key = "%"`, `line\n%`, "% and %"} {
			assertRedacted(t, scanner, strings.ReplaceAll(template, "%", token), strings.ReplaceAll(template, "%", "[secret]"))
		}
	}
	for _, text := range []string{
		"task-" + body, "disk-admin-permissions-for-all-users", "sk-...", "xoxb-your-token", "ghp_" + strings.Repeat("x", 36),
		"AKIA" + "IOSFODNN7EXAMPLE", "sk-ant-" + "your-api-key-goes-in-here", body + "AIza" + body,
	} {
		assertRedacted(t, scanner, text, text)
	}
}

func TestSecretPathsIncludeCopiesAndVariants(t *testing.T) {
	for _, file := range strings.Fields(`
		app.env.local env.production secrets.yaml.bak prod.tfvars.bak .flaskenv token.json
		a/App.ENV.eu-west env.sh secrets.yml~ #secrets.yml# secrets.yaml.2024-01-01 credentials.old secrets.json_backup secrets.production
		server.key.orig tls.pem.1 prod.tfvars.json terraform.tfstate.1700.backup .npmrc.bak roundtable.toml.old kubeconfig-prod
		gmail_token.json token.json.bak token.pickle api_keys.yaml auth.json passwords.txt .token .aws/config secrets/db`) {
		if !secret.IsSecretPath(file) {
			t.Errorf("%s is not treated as a secret file", file)
		}
	}
	for _, file := range strings.Fields(`
		env.go env.py vite.env.d.ts config.env.js environment.yml env/main.tf env/values.yaml token.go token.ts tokenizer.json tokens.json auth.go auth/routes.yaml
		credentials.go docs/secrets.md secrets/logo.png kubeconfig_test.go .azure-pipelines.yml .dockerignore README.md.bak keyboard.json reset_password.txt Makefile`) {
		if secret.IsSecretPath(file) {
			t.Errorf("%s is treated as a secret file", file)
		}
	}
}
