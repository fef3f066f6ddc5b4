from sentinel.cli.pause import switch

command = switch(False, "Check these paused sources on their schedules again, starting now.")
