package secret

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The rules by path. They are in lower case and apply at any depth.
var (
	// secretNames and secretPrefixes match files, and directories with all of their content.
	secretNames = strings.Fields(`
		.git-credentials .netrc _netrc .npmrc .pypirc .pgpass .pg_service.conf .my.cnf .htpasswd .dockercfg .s3cfg .boto .terraformrc
		.vault-token .vault_pass .dev.vars .ssh .gnupg .aws .azure .kube .docker .secrets kubeconfig roundtable.toml`)
	secretPrefixes = strings.Fields(`.env id_rsa id_dsa id_ecdsa id_ed25519 roundtable.db`)

	// secretExtensions match in any position, so that app.env.local and prod.tfvars.bak are included.
	secretExtensions = strings.Fields(`env pem key p8 p12 pfx ppk jks keystore keytab kdbx kubeconfig tfvars tfstate`)
	// environmentStemPattern matches the part before the first extension of env.production and .flaskenv.
	environmentStemPattern = regexp.MustCompile(`^(env|\.\w+env|env[_-](local|dev|development|staging|prod|production)|kubeconfig-.*)$`)

	// secretWords anywhere in a path, and secretStemPattern, match data such as secrets.yaml or token.json, but not the source code that handles it.
	secretWords       = strings.Fields(`secret credential service-account service_account serviceaccountkey`)
	secretStemPattern = regexp.MustCompile(`(^|[._-])(token|api[_-]?keys?)$|^\.?(auth|passwords?)$`)
	dataExtensions    = strings.Fields(`
		json yaml yml toml ini cfg conf properties xml csv txt enc pickle
		bak backup old orig save local dev development staging prod production`)

	// sourceExtensions exempt a file if they are its last extension, as in env.go, vite.env.d.ts and kubeconfig.md.
	sourceExtensions = strings.Fields(`
		go rs py pyi rb php java kt scala cs fs swift m c h cc cpp hpp zig dart lua pl ex exs erl hs ml clj r jl nix
		js jsx mjs cjs ts tsx mts cts vue svelte css scss html md mdx rst adoc proto sql tf`)

	// extensionPattern captures each extension without a suffix such as "~" or "-old".
	extensionPattern = regexp.MustCompile(`\.([a-z0-9]+)`)
)

func describePathRules() string {
	return fmt.Sprint(secretNames, secretPrefixes, secretExtensions, environmentStemPattern, secretWords, secretStemPattern, dataExtensions, sourceExtensions)
}

// IsSecretName reports whether name, in lower case, identifies a file or directory that contains secrets.
func IsSecretName(name string) bool {
	return slices.Contains(secretNames, name) || slices.ContainsFunc(secretPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// IsSecretPath reports whether file, a slash-separated path, matches a secret path rule. The content is not examined.
func IsSecretPath(file string) bool {
	file = strings.ToLower(file)
	if slices.ContainsFunc(strings.Split(file, "/"), IsSecretName) {
		return true
	}
	name := strings.Trim(path.Base(file), "~#") // an editor's backup
	if slices.Contains(sourceExtensions, strings.TrimPrefix(path.Ext(name), ".")) {
		return false
	}
	// The leading dot of a hidden file is part of its stem.
	stem := name
	if index := strings.Index(name[min(1, len(name)):], "."); index >= 0 {
		stem = name[:index+1]
	}
	isData := stem == name
	for _, match := range extensionPattern.FindAllStringSubmatch(name, -1) {
		if slices.Contains(secretExtensions, match[1]) {
			return true
		}
		isData = isData || slices.Contains(dataExtensions, match[1])
	}
	isCopy := func(original string) bool {
		suffix, found := strings.CutPrefix(name, original)
		return found && (suffix == "" || strings.ContainsAny(suffix[:1], "._ "))
	}
	hasWord := func(word string) bool { return strings.Contains(file, word) }
	return slices.ContainsFunc(secretNames, isCopy) || environmentStemPattern.MatchString(stem) ||
		isData && (secretStemPattern.MatchString(stem) || slices.ContainsFunc(secretWords, hasWord))
}
