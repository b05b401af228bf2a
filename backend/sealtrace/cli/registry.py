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
    "reindex": ("index", "Reindex", "rebuild the search index and graph from the evidence"),
}

# The first word of each two-word command.
GROUPS = {"imports": "look at earlier imports", "hosts": "manage the hosts that run an agent"}
