@rem `npm start` uses exec, so that signals reach the server and not a shell. Windows has none.
@%*
