from typing import cast

from sealtrace.console import output
from sealtrace.console.command import BaseCommand
from sealtrace.console.target import data_path, open_target
from sealtrace.doctor.outcomes import diagnosis, refused, warning
from sealtrace.doctor.schemas import Diagnosis
from sealtrace.errors import NotFound, explain
from sealtrace.folder import DataFolder


class Doctor(BaseCommand):
    def execute(self) -> int:
        result = self._diagnose()
        if self.args.json:
            output.print_json(result)
        else:
            _show(result)
        if any(check["tampering"] for check in result["checks"]):
            return 1
        return 2 if result["status"] == "failed" else 0

    def _diagnose(self) -> Diagnosis:
        """A folder or server that cannot be opened is a result like any other."""
        name = "folder" if self.args.server is None else "server"
        try:
            with open_target(self.args, create=False) as target:
                if isinstance(target, DataFolder):
                    from sealtrace.doctor.service import diagnose

                    return diagnose(target)
                name = "server"
                return cast(Diagnosis, target.get("doctor"))
        except NotFound:
            message = f"There is no data folder at {data_path(self.args)} yet."
            remedy = (
                "`sealtrace import` or `sealtrace serve` makes it. If one exists, check --data."
            )
            return diagnosis({name: warning(message, remedy)})
        except Exception as error:
            if known := explain(error):
                return diagnosis({name: refused(known)})
            raise


def _show(result: Diagnosis) -> None:
    for check in result["checks"]:
        status = check["status"] if check["status"] == "ok" else check["status"].upper()
        output.print_line(f"{status:<8} {check['name']:<12} {check['message']}")
        if check["remedy"]:
            output.print_line(f"{'':<21} {check['remedy']}")
