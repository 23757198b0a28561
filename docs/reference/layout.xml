<!-- A header's page opens with the rules that its calls share. Other pages have Doxygen's own layout. -->
<doxygenlayout version="1.0">
  <file>
    <detaileddescription title="Overview"/>
    <sourcelink visible="yes"/>
    <memberdecl><classes/><defines/><typedefs/><enums/><variables/><functions/><membergroups/></memberdecl>
    <memberdef><inlineclasses/><defines/><typedefs/><enums/><variables/><functions/></memberdef>
  </file>
</doxygenlayout>
