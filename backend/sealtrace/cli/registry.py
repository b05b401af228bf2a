"""Every command. Only the chosen one's module is imported."""

# words: (package whose `commands` module has the class, class, summary)
COMMANDS = {
    "serve": ("web", "Serve", "serve the web app and the HTTP API"),
    "sign-in": ("auth", "SignIn", "print a one-time link that signs a browser in"),
    "import": ("imports", "Import", "seal and index audit logs"),
    "export": ("imports", "Export", "write an imported file again, byte for byte"),
    "imports list": ("imports", "ListImports", "list the imports"),
    "imports show": ("imports", "ShowImport", "show an import's report"),
    "imports unparsed": ("imports", "ListUnparsed", "print an import's unparsed lines"),
    "search": ("search", "Search", "find events, in the Kibana query language"),
    "trace": ("traces", "Trace", "show what led to something, or what came of it"),
    "diffusion": ("traces", "Diffusion", "show where a file's contents have spread"),
    "verify": ("evidence", "Verify", "check that the stored evidence is unaltered"),
    "hosts token": ("fleet", "HostsToken", "make a token that enrols an agent"),
    "hosts list": ("fleet", "HostsList", "list the enrolled agents"),
    "ledger list": ("ledger", "ListEntries", "list who did what, newest first"),
    "ledger checkpoint": ("ledger", "Publish", "sign a checkpoint now, and print it"),
    "ledger key": ("ledger", "ShowKey", "print the public key that checks checkpoints"),
    "ledger prove": ("ledger", "Prove", "prove that an entry is in it, or that it only grew"),
    "settings show": ("settings", "ShowSettings", "list the settings"),
    "settings set": ("settings", "SetSetting", "change a setting"),
    "scrub": ("scrub", "Scrub", "verify the evidence, then check the index against it"),
    "reindex": ("index", "Reindex", "rebuild the search index and graph from the evidence"),
    "users add": ("auth.users", "AddUser", "add an account, and print its invitation link"),
    "users list": ("auth.users", "ListUsers", "list the accounts"),
    "users role": ("auth.users", "SetRole", "change an account's role"),
    "users disable": ("auth.users", "DisableUser", "shut an account out, with all its tokens"),
    "users enable": ("auth.users", "EnableUser", "let a disabled account in again"),
    "users reset": ("auth.users", "ResetUser", "end a password, and print a link for a new one"),
    "tokens create": ("auth.tokens", "CreateToken", "make an API token"),
    "tokens list": ("auth.tokens", "ListTokens", "list the API tokens"),
    "tokens revoke": ("auth.tokens", "RevokeToken", "revoke an API token"),
    "oidc set": ("auth.oidc", "SetOidc", "let people sign in through an OpenID Connect provider"),
    "oidc show": ("auth.oidc", "ShowOidc", "show the provider, and the redirect URI"),
    "oidc remove": ("auth.oidc", "RemoveOidc", "remove the provider, and shut its people out"),
}

# The first word of each two-word command.
GROUPS = {
    "users": "manage accounts",
    "tokens": "manage API tokens",
    "oidc": "manage single sign-on",
    "ledger": "read and check the server's record of custody",
    "settings": "see and change the server's settings",
    "imports": "look at earlier imports",
    "hosts": "manage the hosts that run an agent",
}
