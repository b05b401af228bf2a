//! Lays the command line over the file's settings.

use super::Config;
use crate::arguments::{Arguments, Command, Connection};
use crate::source::SourceKind;

impl Config {
    pub(super) fn apply(&mut self, arguments: &Arguments) {
        if let Some(state) = &arguments.state {
            self.state.clone_from(state);
        }
        match &arguments.command {
            Command::Enrol(enrol) => {
                self.name = enrol.name.clone().or(self.name.take());
                self.apply_connection(&enrol.connection);
            }
            Command::Run(run) => {
                self.follow = run.follow.clone().or(self.follow.take());
                // A file named on the command line is meant to be read, whatever the service's source is.
                let implied = (run.once || run.follow.is_some()).then_some(SourceKind::File);
                let implied = run.scope.as_ref().map(|_| SourceKind::Probe).or(implied);
                self.source = run.source.or(implied).unwrap_or(self.source);
                self.scope = run.scope.as_ref().unwrap_or(&self.scope).clone();
                self.ring_mib = run.ring_mib.unwrap_or(self.ring_mib);
                self.seal_rules = run.seal_rules.or(self.seal_rules);
                self.signer = run.signer.or(self.signer);
                self.enclave = run.enclave.as_ref().unwrap_or(&self.enclave).clone();
                self.user = run.user.clone().or(self.user.take());
                self.give_up_after = run.give_up_after.unwrap_or(self.give_up_after);
                self.spool_mib = run.spool_mib.unwrap_or(self.spool_mib);
                self.keep_hours = run.keep_hours.unwrap_or(self.keep_hours);
                self.peer_listen = run.peer_listen.or(self.peer_listen);
                self.peer_address = run.peer_address.clone().or(self.peer_address.take());
                self.tpm = run.tpm.clone().or(self.tpm.take());
                self.monitors = (self.monitors || run.monitors) && !run.once;
                self.monitor_socket = run.monitor_socket.as_ref().unwrap_or(&self.monitor_socket).clone();
                self.monitor_policy = run.monitor_policy.clone().or(self.monitor_policy.take());
                self.apply_connection(&run.connection);
            }
            Command::Vm(vm) => self.apply_connection(&vm.connection),
            _ => {}
        }
    }

    fn apply_connection(&mut self, connection: &Connection) {
        self.server = connection.server.clone().or(self.server.take());
        self.ca = connection.ca.clone().or(self.ca.take());
        self.token_file = connection.token_file.clone().or(self.token_file.take());
        self.allow_plain_http |= connection.allow_plain_http;
    }
}
