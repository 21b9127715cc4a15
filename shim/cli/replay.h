/* cudaguard replay: runs a kept bundle again. */
#ifndef CG_CLI_REPLAY_H
#define CG_CLI_REPLAY_H

int cg_replay_main(int argc, char **argv);

#endif
