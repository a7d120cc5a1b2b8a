// A small language of settings: `backstop grammar examples/grammars/Settings.g4`.
grammar Settings;

file    : setting* EOF ;
setting : NAME '=' value ';' ;
value   : NUMBER                            # Number
        | STRING                            # String
        | ('on' | 'off')                    # Switch
        | '[' (value (',' value)*)? ']'     # List
        ;

NAME    : [a-z] [a-z0-9_]* ;
NUMBER  : '-'? [0-9]+ ;
STRING  : '"' (~["\\\n] | '\\' ["\\n])* '"' ;
BLANK   : [ \t\r\n]+ -> skip ;
