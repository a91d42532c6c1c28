rules:
  unpinned-uses:
    config:
      policies:
        # Only the examples use these, and they name a major version for users to pin as they see fit.
        OWNER/pr-verdict: ref-pin
        actions/create-github-app-token: ref-pin
        github/codeql-action/upload-sarif: ref-pin
        "*": hash-pin
