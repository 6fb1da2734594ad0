from tileproof.cli import main

raise SystemExit(main())
